#include "common/clock.h"
#include "common/expand.h"
#include "common/files/digest.h"
#include "common/files/unpack.h"
#include "common/paths.h"
#include "common/place.h"
#include "daemon/warden/workplace_state.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#define PREFIX "work-"

/* Those of wardens that were killed. */
static void remove_orphans(const char *spool)
{
    g_autoptr(GDir) folder = g_dir_open(spool, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(spool, name, NULL);
        if (g_str_has_prefix(name, PREFIX) &&
            kill((pid_t)strtol(name + strlen(PREFIX), NULL, 10), 0) != 0)
            folder_remove(path);
    }
}

workplace *workplace_new(const char *spool, const Recipe *recipe)
{
    workplace *self = g_new(workplace, 1);
    *self = (workplace){spool, recipe, g_strdup_printf("%s/" PREFIX "%d", spool, getpid()),
                        .fixtures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    remove_orphans(spool);
    return self;
}

void workplace_destroy(workplace *self)
{
    if (!self)
        return;
    folder_remove(self->path);
    g_hash_table_unref(self->fixtures);
    g_free(self->path);
    g_free(self);
}

const char *workplace_path(const workplace *self)
{
    return self->path;
}

/* With the folders above it. */
static void note_fixture(workplace *self, const char *path, bool shared)
{
    const fixture *known = g_hash_table_lookup(self->fixtures, path);
    fixture noted = {.shared = shared || (known && known->shared)};
    g_autofree char *above = g_path_get_dirname(path);
    if (lstat(path, &noted.seen) == 0)
        g_hash_table_insert(self->fixtures, g_strdup(path), g_memdup2(&noted, sizeof noted));
    if (!g_hash_table_contains(self->fixtures, above) && strchr(path, '/'))
        note_fixture(self, above, shared);
}

static bool put_file(workplace *self, int root, const File *file, FILE *from, bool shared,
                     GError **error)
{
    g_autofree char *path = wire_text(file->path);
    if (!unpack_file(&(destination){.root = root}, file, from, error))
        return false;
    note_fixture(self, path, shared);
    return true;
}

static bool put_input(workplace *self, const File *input, bool shared, Result *result,
                      GError **error)
{
    parcel name = parcel_of(input->content);
    g_autofree char *path =
        g_build_filename(self->spool, "..", PARCELS_FOLDER, parcel_label_of(&name).text, NULL);
    if (!place_await_room(self->spool, name.size_bytes)) {
        result->outcome = OUTCOME__UNFIT;
        result->lacked_bytes = name.size_bytes;
        result->lacked_for_own = !shared;
        return fail(error, "has no room on its disk for the inputs");
    }
    if (!parcel_is_sound(path, &name)) {
        unlink(path);
        result->spoilt = name.id;
        return false;
    }
    closed_auto int root = open(".", O_PATH | O_CLOEXEC);
    g_autoptr(FILE) from = fopen(path, "rbe");
    if (!from)
        return fail_errno(error, "cannot read %s", path);
    File alone = *input;
    alone.content = &(Parcel){.size_bytes = input->sort == SORT__SLICE ? input->slice->size_bytes
                                                                       : name.size_bytes};
    fseeko(from, (off_t)input->slice->offset, SEEK_SET);
    if (input->sort != SORT__PACK)
        return put_file(self, root, &alone, from, shared, error);
    for (;;) {
        wire_auto File *file = unpack_next(from, error);
        if (!file || !put_file(self, root, file, from, shared, error))
            return !*error;
        g_autofree char *placed = wire_text(file->path);
        fixture *noted = g_hash_table_lookup(self->fixtures, placed);
        if (noted)
            noted->in_folder = true;
    }
}

static bool put_inputs(workplace *self, const Inputs *inputs, bool shared, Result *result,
                       GError **error)
{
    for (size_t i = 0; i < inputs->n_files; i++)
        if (!put_input(self, inputs->files[i], shared, result, error))
            return false;
    return true;
}

char *workplace_output(const workplace *self, size_t position, const Start *start)
{
    g_autofree const char **values = row_values(start->row);
    g_autofree char *typed = expand_word(self->recipe->outputs[position], values, start->task);
    return path_tidy(typed);
}

static bool make_output_folders(workplace *self, const Start *start, GError **error)
{
    for (size_t i = 0; i < self->recipe->n_outputs; i++) {
        g_autofree char *output = workplace_output(self, i, start);
        g_autofree char *folder = g_path_get_dirname(output);
        if (g_str_equal(folder, ".") || g_hash_table_contains(self->fixtures, folder))
            continue;
        if (!path_stays_inside(output) || g_mkdir_with_parents(folder, ACCESSPERMS) != 0)
            return fail_errno(error, "cannot make the folder %s", folder);
        note_fixture(self, folder, false);
    }
    return true;
}

bool workplace_furnish(workplace *self, const Start *start, Result *result, GError **error)
{
    umask(self->recipe->umask & ~(mode_t)S_IRWXU);
    if (!self->furnished) {
        folder_remove(self->path);
        g_hash_table_remove_all(self->fixtures);
        if (mkdir(self->path, S_IRWXU) != 0 || chdir(self->path) != 0)
            return fail_errno(error, "cannot make its directory %s", self->path);
        note_fixture(self, ".", true);
        self->furnished = put_inputs(self, start->shared, true, result, error);
    }
    int64_t began_us = clock_now_us();
    bool ready = self->furnished && put_inputs(self, start->own, false, result, error) &&
                 make_output_folders(self, start, error);
    result->handling_us = clock_now_us() - began_us;
    return ready;
}

bool fixture_is_intact(const fixture *known, const FTSENT *entry)
{
    const struct stat *now = entry->fts_statp;
    return S_ISDIR(known->seen.st_mode) ? known->seen.st_mode == now->st_mode
                                        : file_is_unchanged(&known->seen, now);
}

static gboolean is_own(void *path G_GNUC_UNUSED, void *known, void *data G_GNUC_UNUSED)
{
    return !((fixture *)known)->shared;
}

void workplace_tidy(workplace *self)
{
    if (!self->furnished)
        return;
    g_hash_table_foreach_remove(self->fixtures, is_own, NULL);
    guint intact = 0;
    g_autoptr(FTS) tree = folder_open(".", false);
    for (FTSENT *entry = NULL; self->furnished && (entry = fts_read(tree));) {
        const fixture *known = g_hash_table_lookup(self->fixtures, folder_path(entry));
        if (entry->fts_info == FTS_DP)
            continue;
        if (known) {
            self->furnished = folder_check(entry, NULL) && fixture_is_intact(known, entry);
            intact++;
        } else {
            fts_set(tree, entry, FTS_SKIP);
            folder_remove(entry->fts_path);
            self->furnished = lstat(entry->fts_path, &(struct stat){0}) != 0;
        }
    }
    self->furnished &= intact == g_hash_table_size(self->fixtures);
    if (!self->furnished)
        folder_remove(self->path);
}
