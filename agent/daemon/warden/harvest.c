/* Which of the files in a workplace return. */
#include "common/files/digest.h"
#include "common/place.h"
#include "daemon/warden/workplace_state.h"

/* Their claims go in the task's result. */
#define MOST_FILES 100000

static bool check_room(const workplace *self, const FTSENT *entry, GError **error)
{
    return entry->fts_info != FTS_F ||
           place_has_room(self->spool, (uint64_t)entry->fts_statp->st_size) ||
           fail(error, "its output %s would fill the agent's disk", folder_path(entry));
}

static bool reap(const workplace *self, const FTSENT *entry, harvest *into, GError **error)
{
    const char *path = folder_path(entry);
    if (into->claims->len == MOST_FILES)
        return fail(error, "it made more than the limit of %d files", MOST_FILES);
    if (!check_room(self, entry, error))
        return false;
    if (entry->fts_info != FTS_D)
        g_array_append_val(into->claims, (uint64_t){fingerprint(wire_view_text(path))});
    return pack_add(into->pack, entry, error);
}

static bool keep_if_changed(const workplace *self, const fixture *input, const FTSENT *entry,
                            harvest *into, GError **error)
{
    if (entry->fts_info == FTS_D || fixture_is_intact(input, entry))
        return true;
    return check_room(self, entry, error) && pack_add_changed_input(into->pack, entry, error);
}

/* Python writes its caches beside any module that it imports, and each slot's differ. */
static bool gather_new(const workplace *self, harvest *into, GError **error)
{
    g_autoptr(FTS) tree = folder_open(".", false);
    for (FTSENT *entry = NULL; (entry = fts_read(tree));) {
        const fixture *known = g_hash_table_lookup(self->fixtures, folder_path(entry));
        if (entry->fts_info == FTS_DP)
            continue;
        if (g_str_equal(entry->fts_name, "__pycache__"))
            fts_set(tree, entry, FTS_SKIP);
        else if (!(known ? keep_if_changed(self, known, entry, into, error)
                         : reap(self, entry, into, error)))
            return false;
    }
    return true;
}

/* One that came in a folder is most likely the last run's. */
static bool check_made(const workplace *self, const FTSENT *output, GError **error)
{
    const fixture *known = g_hash_table_lookup(self->fixtures, output->fts_path);
    bool stale =
        known && known->in_folder && output->fts_info == FTS_F && fixture_is_intact(known, output);
    g_autofree char *target = g_file_read_link(output->fts_path, NULL);
    if (target && !link_stays_inside(output->fts_path, target))
        return fail(error, "%s is a link to %s, outside the task's directory", output->fts_path,
                    target);
    return (!stale && (output->fts_info == FTS_F || output->fts_info == FTS_D)) ||
           fail(error, "it did not make its output %s%s", output->fts_path,
                stale ? ", but only has the one that came with its inputs" : "");
}

/* All of it that is new or changed. If it is a link, it stands for what that points to. */
static bool gather_named(const workplace *self, const char *path, harvest *into, GError **error)
{
    g_autoptr(FTS) tree = folder_open(path, true);
    for (const FTSENT *entry = NULL; (entry = fts_read(tree));) {
        const fixture *known = g_hash_table_lookup(self->fixtures, entry->fts_path);
        if (entry->fts_info == FTS_DP)
            continue;
        if (entry->fts_level == FTS_ROOTLEVEL && !check_made(self, entry, error))
            return false;
        if (!(known && fixture_is_intact(known, entry)) && !reap(self, entry, into, error))
            return false;
    }
    return true;
}

bool workplace_harvest(const workplace *self, const Start *start, harvest *into, GError **error)
{
    for (size_t i = 0; i < self->recipe->n_outputs; i++) {
        g_autofree char *output = workplace_output(self, i, start);
        if (g_str_has_suffix(output, "/"))
            output[strlen(output) - 1] = '\0';
        if (!gather_named(self, output, into, error))
            return false;
    }
    return self->recipe->n_outputs || gather_new(self, into, error);
}
