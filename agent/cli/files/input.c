#include "cli/files/input.h"

#include "common/files/pack.h"
#include "core/base/limits.h"
#include "core/base/rng.h"

#include <errno.h>

/* Their names go with every grant. */
#define MOST_APART 256

typedef struct {
    FTS *tree;
    size_t root_length;
    struct stat state;
} tour;

static void tour_clear(tour *self)
{
    fts_close(self->tree);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tour, tour_clear)

static tour tour_new(const char *path, const char *state)
{
    tour self = {folder_open(path, true), .root_length = strlen(path) + 1};
    stat(state, &self.state);
    return self;
}

static bool leads_out(const tour *self, const FTSENT *link)
{
    g_autofree char *target = g_file_read_link(link->fts_path, NULL);
    return link->fts_parent->fts_number ||
           (target && !link_stays_inside(link->fts_path + self->root_length, target));
}

/* A link that leaves the folder stands for what it points to, and so do all links below that. */
static const FTSENT *tour_next(const tour *self)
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

static bool measure_folder(input *self, const char *state, GError **error)
{
    g_auto(tour) all = tour_new(self->path, state);
    self->size_bytes = 0;
    for (const FTSENT *entry = NULL; (entry = tour_next(&all));) {
        if (!folder_check(entry, error))
            return false;
        self->size_bytes += entry->fts_info == FTS_F ? (uint64_t)entry->fts_statp->st_size : 0;
    }
    return true;
}

static bool measure(input *self, const char *state, GError **error)
{
    struct stat found;
    if (!path_stays_inside(self->path))
        return fail(error,
                    "the input %s is not below the working directory, so it has no place in a "
                    "task's own; name it by a relative path, or through a link",
                    self->path);
    if (stat(self->path, &found) != 0 || access(self->path, R_OK) != 0)
        return errno == ENOENT ? fail(error, "the input %s does not exist", self->path)
                               : fail_errno(error, "cannot read the input %s", self->path);
    self->size_bytes = (uint64_t)found.st_size;
    if (S_ISDIR(found.st_mode))
        return measure_folder(self, state, error);
    return S_ISREG(found.st_mode) ||
           fail(error, "the input %s is neither a file nor a folder", self->path);
}

input *input_new(const char *path, const char *state, GError **error)
{
    input *self = g_new0(input, 1);
    self->path = g_strdup(path);
    if (!measure(self, state, error))
        g_clear_pointer(&self, input_destroy);
    return self;
}

void input_destroy(input *self)
{
    if (!self)
        return;
    g_clear_pointer(&self->packed, g_byte_array_unref);
    g_free(self->path);
    g_free(self);
}

/* Packed messages, end to end, are one message with all their files. */
static bool add_parcel(input *self, offer *to, File *file, GError **error)
{
    parcel name;
    if (!offer_end(to, &name, error))
        return false;
    *file->content = parcel_lend(&name);
    Inputs one = INPUTS__INIT;
    one.files = &file;
    one.n_files = 1;
    g_autoptr(GBytes) packed = wire_pack(&one);
    g_byte_array_append(self->packed, wire_view(packed).data, (guint)wire_view(packed).len);
    self->fingerprint = rng_mix(self->fingerprint ^ name.id);
    return true;
}

static bool read_file(input *self, offer *to, const char *path, GError **error)
{
    struct stat seen;
    if (stat(path, &seen) != 0)
        return fail_errno(error, "cannot read the input %s", path);
    wire_auto File *file = file_describe(path, &seen);
    FILE *content = offer_begin(to, error);
    return content && file_copy(path, &seen, content, error) && add_parcel(self, to, file, error);
}

static bool read_folder(input *self, offer *to, const char *state, GError **error)
{
    g_autoptr(GPtrArray) apart = g_ptr_array_new_with_free_func(g_free);
    g_auto(tour) all = tour_new(self->path, state);
    FILE *pack = offer_begin(to, error);
    for (const FTSENT *entry = NULL; pack && (entry = tour_next(&all));) {
        if (entry->fts_info == FTS_F && (uint64_t)entry->fts_statp->st_size > BULKY_BYTES &&
            apart->len < MOST_APART)
            g_ptr_array_add(apart, g_strdup(folder_path(entry)));
        else if (!pack_add(pack, entry, error))
            return false;
    }
    File whole = FILE__INIT;
    whole.sort = SORT__PACK;
    whole.content = &(Parcel)PARCEL__INIT;
    if (!pack || !add_parcel(self, to, &whole, error))
        return false;
    for (guint i = 0; i < apart->len; i++)
        if (!read_file(self, to, apart->pdata[i], error))
            return false;
    return true;
}

bool input_read(input *self, offer *to, const char *state, GError **error)
{
    if (self->packed)
        return true;
    self->packed = g_byte_array_new();
    return g_file_test(self->path, G_FILE_TEST_IS_DIR) ? read_folder(self, to, state, error)
                                                       : read_file(self, to, self->path, error);
}
