#include "client/files/input_walk.h"

#include "common/files/pack_writer.h"

input_walk input_walk_new(const char *path, const char *state)
{
    input_walk self = {.tree = folder_open(path, true), .root_length = strlen(path) + 1};
    stat(state, &self.state);
    return self;
}

static bool leads_out(const input_walk *self, const FTSENT *link)
{
    g_autofree char *target = g_file_read_link(link->fts_path, NULL);
    return link->fts_parent->fts_number ||
           (target && !link_stays_inside(link->fts_path + self->root_length, target));
}

const FTSENT *input_walk_next(const input_walk *self)
{
    for (FTSENT *entry = NULL; (entry = fts_read(self->tree));) {
        bool is_state = entry->fts_info == FTS_D &&
                        entry->fts_statp->st_ino == self->state.st_ino &&
                        entry->fts_statp->st_dev == self->state.st_dev;
        entry->fts_number |= entry->fts_parent->fts_number;
        if (is_state) {
            fts_set(self->tree, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_SL && leads_out(self, entry)) {
            entry->fts_number = true;
            fts_set(self->tree, entry, FTS_FOLLOW);
        } else if (entry->fts_info != FTS_DP && !g_str_equal(entry->fts_path, ".")) {
            return entry;
        }
    }
    return NULL;
}

void input_walk_clear(input_walk *self)
{
    fts_close(self->tree);
}
