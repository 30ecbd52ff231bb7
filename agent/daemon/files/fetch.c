#include "daemon/files/fetch.h"

#include "common/place.h"
#include "core/base/result.h"
#include "daemon/files/download.h"

#include <unistd.h>

/* Its streams come one after another. */
typedef struct {
    agent *host;
    Blob blob;
    const member *source;
    Stream next;
} blob_fetch;

typedef struct {
    agent *host;
    parcel name;
} parcel_fetch;

static void abandon(const blob_fetch *self, pull_verdict verdict)
{
    for (Stream stream = 0; stream < STREAMS; stream++) {
        g_autofree char *path = blobs_arrival_path(self->host->blobs, &self->blob, stream);
        unlink(path);
    }
    agent_post(self->host, (event){.kind = EVENT_FETCHED,
                                   .fetched = {.blob = self->blob.id, .verdict = verdict}});
}

static void next_stream(void *data, pull_verdict verdict)
{
    g_autofree blob_fetch *self = data;
    while (self->next < STREAMS && !blob_stream_bytes(&self->blob, self->next))
        self->next++;
    if (verdict != PULL_DONE) {
        abandon(self, verdict);
    } else if (self->next == STREAMS) {
        blobs_keep(self->host->blobs, &self->blob, true, agent_on_kept, self->host);
    } else {
        Read read = READ__INIT;
        read.blob = &self->blob;
        read.stream = self->next++;
        g_autofree char *path = blobs_arrival_path(self->host->blobs, &self->blob, read.stream);
        download_start(self->host, self->source, &read, blob_stream_bytes(&self->blob, read.stream),
                       path, next_stream, g_memdup2(self, sizeof *self));
    }
}

void fetch_blob(agent *host, const blob_effect *wanted)
{
    const member *source = members_find(node_members(host->node), wanted->from);
    bool is_own = !source || source->id == host->identity->id;
    if (blobs_has(host->blobs, &wanted->blob))
        agent_on_kept(host, wanted->blob.id, true);
    else if (is_own && blobs_has_spooled(host->blobs, &wanted->blob))
        blobs_keep(host->blobs, &wanted->blob, false, agent_on_kept, host);
    else if (is_own)
        agent_post(host, (event){.kind = EVENT_FETCHED,
                                 .fetched = {.blob = wanted->blob.id, .verdict = PULL_LOST}});
    else
        next_stream(g_memdup2(&(blob_fetch){host, wanted->blob, source, 0}, sizeof(blob_fetch)),
                    blobs_fits(host->blobs, &wanted->blob) ? PULL_DONE : PULL_NO_ROOM);
}

static void report(agent *host, parcel name, pull_verdict verdict)
{
    agent_post(host, (event){.kind = EVENT_PULLED, .pulled = {.parcel = name, .verdict = verdict}});
}

static void on_admitted(void *host, const GArray *names, int failure)
{
    report(host, g_array_index(names, parcel, 0), failure ? PULL_NO_ROOM : PULL_DONE);
}

static void on_parcel(void *data, pull_verdict verdict)
{
    g_autofree parcel_fetch *self = data;
    if (verdict == PULL_DONE)
        warehouse_admit(self->host->warehouse,
                        g_array_append_val(g_array_new(FALSE, FALSE, sizeof(parcel)), self->name),
                        false, on_admitted, self->host);
    else
        report(self->host, self->name, verdict);
}

void fetch_parcel(agent *host, const parcel_effect *wanted)
{
    Parcel name = parcel_lend(&wanted->name);
    Read read = READ__INIT;
    read.parcel = &name;
    g_autofree char *path = warehouse_arrival_path(host->warehouse, &wanted->name);
    if (place_has_room(host->options->directory, name.size_bytes))
        download_start(host, members_find(node_members(host->node), wanted->from), &read,
                       name.size_bytes, path, on_parcel,
                       g_memdup2(&(parcel_fetch){host, wanted->name}, sizeof(parcel_fetch)));
    else
        report(host, wanted->name, PULL_NO_ROOM);
}
