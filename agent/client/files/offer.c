#include "client/files/offer.h"

#include "common/clock.h"
#include "common/files/digest.h"
#include "common/files/folder.h"
#include "common/files/whole.h"
#include "common/paths.h"
#include "common/place.h"
#include "core/base/limits.h"

#include <errno.h>
#include <fcntl.h>

#define BATCH_PARCELS 512
#define BUFFER_BYTES (256 * KIB)
#define RENEW_US (30 * SECOND)

struct offer {
    client *agent;
    job_key job;
    int folder;
    GArray *names; /* not yet told */
    int64_t told_us;
    copy_progress progress;

    /* The parcel that is being written. */
    FILE *stream;
    whole_file file;
    digest *seen;
    int failure;
    char *buffer; /* of the stream */
};

static agent_id tell(offer *self, bool last, GError **error)
{
    g_autofree Parcel *parcels = g_new(Parcel, self->names->len);
    g_autofree Parcel **listed = g_new(Parcel *, self->names->len);
    Offer call = OFFER__INIT;
    call.job = self->job;
    call.last = last;
    call.coming_bytes = last ? 0
                             : self->progress.total_bytes -
                                   MIN(self->progress.done_bytes, self->progress.total_bytes);
    for (call.parcels = listed; call.n_parcels < self->names->len; call.n_parcels++) {
        parcels[call.n_parcels] = parcel_lend(&g_array_index(self->names, parcel, call.n_parcels));
        listed[call.n_parcels] = &parcels[call.n_parcels];
    }
    wire_auto Answer *answer = client_ask(self->agent, (target){0}, &call, last ? 0 : NEVER, error);
    g_array_set_size(self->names, 0);
    self->told_us = clock_now_us();
    return answer ? answer->agent : 0;
}

offer *offer_new(client *agent, job_key job, uint64_t total_bytes, GError **error)
{
    g_autofree char *path = g_build_filename(client_directory(agent), OFFERS_FOLDER, NULL);
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        error_set_errno(error, "cannot open %s; if the agent is older, restart it", path);
        return NULL;
    }
    offer *self = g_new(offer, 1);
    *self = (offer){.agent = agent,
                    .job = job,
                    .folder = folder,
                    .names = g_array_new(FALSE, FALSE, sizeof(parcel)),
                    .told_us = clock_now_us(),
                    .progress = {.doing = "reading the inputs", .total_bytes = total_bytes},
                    .buffer = g_malloc(BUFFER_BYTES),
                    .file = WHOLE_FILE_INIT,
                    .seen = aligned_alloc(_Alignof(digest), sizeof(digest))};
    if (!place_has_room(path, total_bytes))
        tell(self, false, NULL);
    return self;
}

void offer_destroy(offer *self)
{
    if (!self)
        return;
    if (self->stream)
        fclose(self->stream);
    whole_clear(&self->file);
    hooks_report_copy(client_get_hooks(self->agent), NULL);
    tell(self, true, NULL);
    g_array_unref(self->names);
    close(self->folder);
    free(self->seen);
    g_free(self->buffer);
    g_free(self);
}

static ssize_t take_bytes(void *data, const char *bytes, size_t length)
{
    offer *self = data;
    if (clock_now_us() >= self->told_us + RENEW_US && !tell(self, false, NULL))
        self->failure = ECONNRESET;
    else if (client_interrupted(self->agent))
        self->failure = EINTR;
    else if (!place_await_room(client_directory(self->agent), length))
        self->failure = ENOSPC;
    else if (!write_all(self->file.file, bytes, length))
        self->failure = errno;
    digest_add(self->seen, bytes, length);
    self->progress.done_bytes += length;
    hooks_report_copy(client_get_hooks(self->agent), &self->progress);
    errno = self->failure;
    return self->failure ? 0 : (ssize_t)length;
}

/* With a buffer as large as a read, each is passed on in one piece. */
FILE *offer_begin(offer *self, GError **error)
{
    if (!whole_begin(&self->file, self->folder)) {
        error_set_errno(error, "cannot write in %s", client_directory(self->agent));
        return NULL;
    }
    digest_begin(self->seen);
    self->stream = fopencookie(self, "w", (cookie_io_functions_t){.write = take_bytes});
    setvbuf(self->stream, self->buffer, _IOFBF, BUFFER_BYTES);
    return self->stream;
}

bool offer_end(offer *self, parcel *name, GError **error)
{
    fclose(g_steal_pointer(&self->stream));
    *name = digest_end(self->seen);
    errno = self->failure;
    if (self->failure || !whole_finish(&self->file, parcel_label_of(name).text))
        return fail_errno(error, "cannot write the inputs in %s", client_directory(self->agent));
    whole_clear(&self->file);
    g_array_append_val(self->names, *name);
    return (self->names->len < BATCH_PARCELS && name->size_bytes <= BULKY_BYTES) ||
           tell(self, false, error);
}

agent_id offer_flush(offer *self, GError **error)
{
    agent_id id = tell(self, false, error);
    hooks_report_copy(client_get_hooks(self->agent), NULL);
    return id;
}
