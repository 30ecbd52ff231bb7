#include "daemon/files/warehouse.h"

#include "common/base/key.h"
#include "common/files/digest.h"
#include "common/files/folder.h"
#include "common/files/tmpfiles.h"
#include "common/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#define CREW 8

/* A submitter that lives tells of its offers twice a minute. */
#define OFFER_PATIENCE_S 600

struct warehouse {
    helper *crew;
    char *kept;
    char *offers;
    char *spool;
};

typedef struct {
    const warehouse *warehouse;
    GArray *names;
    bool offered;
    int failure;
    admission_handler done;
    void *data;
} admission;

static void exempt(void *folder)
{
    tmpfiles_exempt_tree(folder);
}

warehouse *warehouse_new(loop *loop, const char *directory, GError **error)
{
    warehouse *self = g_new(warehouse, 1);
    *self = (warehouse){helper_new(loop, CREW), g_build_filename(directory, PARCELS_FOLDER, NULL),
                        g_build_filename(directory, OFFERS_FOLDER, NULL),
                        g_build_filename(directory, SPOOL_FOLDER, NULL)};
    if (g_mkdir_with_parents(self->kept, 0700) == 0 &&
        g_mkdir_with_parents(self->offers, 0700) == 0) {
        tmpfiles_exempt(self->offers);
        helper_do(self->crew, exempt, g_free, g_strdup(self->kept));
        return self;
    }
    error_set_errno(error, "cannot create a folder in %s", directory);
    warehouse_destroy(self);
    return NULL;
}

void warehouse_destroy(warehouse *self)
{
    if (!self)
        return;
    helper_destroy(self->crew);
    g_free(self->kept);
    g_free(self->offers);
    g_free(self->spool);
    g_free(self);
}

helper *warehouse_crew(const warehouse *self)
{
    return self->crew;
}

static int oldest_first(const FTSENT **left, const FTSENT **right)
{
    time_t first = (*left)->fts_statp->st_ctime;
    time_t second = (*right)->fts_statp->st_ctime;
    return (first > second) - (first < second);
}

GArray *warehouse_list(const warehouse *self)
{
    GArray *names = g_array_new(FALSE, FALSE, sizeof(parcel));
    g_autoptr(FTS) tree = fts_open((char *[]){self->kept, NULL},
                                   FTS_PHYSICAL | FTS_NOCHDIR | FTS_COMFOLLOW, oldest_first);
    parcel name;
    for (const FTSENT *entry = NULL; (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F &&
            parcel_from_label(entry->fts_name, (uint64_t)entry->fts_statp->st_size, &name))
            g_array_append_val(names, name);
    return names;
}

static char *path_in(const char *folder, const parcel *name)
{
    return g_build_filename(folder, parcel_label_of(name).text, NULL);
}

char *warehouse_path(const warehouse *self, const parcel *name)
{
    return path_in(self->kept, name);
}

char *warehouse_arrival_path(const warehouse *self, const parcel *name)
{
    return path_in(self->spool, name);
}

static char *source_of(const admission *batch, guint position)
{
    return path_in(batch->offered ? batch->warehouse->offers : batch->warehouse->spool,
                   &g_array_index(batch->names, parcel, position));
}

/* Another submitter may have offered the same a moment ago. */
static bool take_in(const admission *batch, guint position)
{
    const parcel *name = &g_array_index(batch->names, parcel, position);
    g_autofree char *from = source_of(batch, position);
    g_autofree char *to = warehouse_path(batch->warehouse, name);
    if (!parcel_is_sound(to, name) && parcel_seal(from) && path_sync(from) && rename(from, to) == 0)
        return true;
    int cause = errno;
    unlink(from);
    errno = cause;
    return parcel_is_sealed(to, name);
}

/* All are on their way to the disk before any is waited for. */
static void admit(void *data)
{
    admission *batch = data;
    for (guint i = 0; batch->names->len > 1 && i < batch->names->len; i++) {
        g_autofree char *from = source_of(batch, i);
        closed_auto int file = open(from, O_RDONLY | O_CLOEXEC);
        if (file >= 0)
            sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    for (guint i = 0; i < batch->names->len; i++)
        if (!take_in(batch, i))
            batch->failure = errno ? errno : EIO;
    if (batch->names->len && !path_sync(batch->warehouse->kept))
        batch->failure = errno;
}

static void conclude(void *data)
{
    g_autofree admission *batch = data;
    batch->done(batch->data, batch->names, batch->failure);
    g_array_unref(batch->names);
}

void warehouse_admit(warehouse *self, GArray *names, bool offered, admission_handler done,
                     void *data)
{
    admission batch = {self, names, offered, 0, done, data};
    helper_do(self->crew, admit, conclude, g_memdup2(&batch, sizeof batch));
}

static void discard(void *path)
{
    unlink(path);
}

/* Out of sight at once, since it may be fetched again before a large file is gone. */
void warehouse_evict(warehouse *self, const parcel *name)
{
    g_autofree char *path = warehouse_path(self, name);
    char *trash = g_strdup_printf("%s/trash-%016" PRIx64, self->spool, random_id());
    rename(path, trash);
    helper_do(self->crew, discard, g_free, trash);
}

static void discard_stale(void *folder)
{
    g_autoptr(FTS) tree = folder_open(folder, false);
    for (const FTSENT *entry = NULL; (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F && entry->fts_statp->st_ctime < time(NULL) - OFFER_PATIENCE_S)
            unlink(entry->fts_path);
}

void warehouse_sweep(warehouse *self)
{
    helper_do(self->crew, discard_stale, g_free, g_strdup(self->offers));
}
