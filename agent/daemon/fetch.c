#include "daemon/fetch.h"

#include <fcntl.h>
#include <unistd.h>

/* The credit: this many chunks may be asked for and not yet received. */
#define WINDOW 4
#define PATIENCE_US (10 * SECOND)

typedef struct {
    agent *host;
    Blob blob;
    char *address;
    int files[2];
    uint64_t sizes[2];
    uint64_t asked[2];
    int awaited;
    bool failed;
} fetch;

typedef struct {
    fetch *whole;
    int stream;
    uint64_t offset;
} chunk;

static void proceed(fetch *self);

static void on_chunk(void *data, const ProtobufCBinaryData *packed)
{
    g_autofree chunk *part = data;
    fetch *self = part->whole;
    wire_auto Answer *answer =
        packed ? wire_unpack(&answer__descriptor, packed->data, packed->len) : NULL;
    size_t length = MIN(CHUNK_BYTES, self->sizes[part->stream] - part->offset);
    self->failed |= !answer || answer->data.len != length ||
                    pwrite(self->files[part->stream], answer->data.data, length,
                           (off_t)part->offset) != (ssize_t)length;
    self->awaited--;
    proceed(self);
}

static void ask(fetch *self, int stream)
{
    Read read = READ__INIT;
    read.blob = &self->blob;
    read.err = stream;
    read.offset = self->asked[stream];
    Call call = CALL__INIT;
    call.protocol = PROTOCOL_VERSION;
    wire_set_body(&call, &read);
    relay_ask(self->host->relay, self->address, &call, PATIENCE_US, on_chunk,
              g_memdup2(&(chunk){self, stream, read.offset}, sizeof(chunk)));
    self->asked[stream] += CHUNK_BYTES;
    self->awaited++;
}

static void finish(fetch *self)
{
    for (int stream = 0; stream < 2; stream++) {
        g_autofree char *path = blobs_arrival_path(self->host->blobs, &self->blob, stream);
        if (self->files[stream] >= 0)
            close(self->files[stream]);
        if (self->failed)
            unlink(path);
    }
    if (self->failed)
        agent_on_fetched(self->host, self->blob.id, false);
    else
        blobs_keep(self->host->blobs, &self->blob, true, agent_on_fetched, self->host);
    g_free(self->address);
    g_free(self);
}

static void proceed(fetch *self)
{
    for (int stream = 0; stream < 2; stream++)
        while (!self->failed && self->awaited < WINDOW && self->asked[stream] < self->sizes[stream])
            ask(self, stream);
    if (!self->awaited)
        finish(self);
}

static void copy_from(agent *host, const Blob *blob, const member *source)
{
    fetch *self = g_new(fetch, 1);
    *self = (fetch){host,
                    *blob,
                    g_strdup(source->info->address),
                    {-1, -1},
                    {blob->out_bytes, blob->err_bytes},
                    .failed = !blobs_fits(host->blobs, blob)};
    for (int stream = 0; stream < 2 && !self->failed; stream++) {
        g_autofree char *path = blobs_arrival_path(host->blobs, blob, stream);
        if (self->sizes[stream])
            self->files[stream] = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    }
    proceed(self);
}

void fetch_start(agent *host, const blob_effect *wanted)
{
    const member *source = members_find(node_members(host->node), wanted->from);
    if (blobs_has(host->blobs, &wanted->blob))
        agent_on_fetched(host, wanted->blob.id, true);
    else if (!source || source->id == host->identity->id)
        blobs_keep(host->blobs, &wanted->blob, false, agent_on_fetched, host);
    else
        copy_from(host, &wanted->blob, source);
}
