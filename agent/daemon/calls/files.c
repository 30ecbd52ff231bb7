/* Calls that bring, count and read parcels. */
#include "common/files/digest.h"
#include "common/files/folder.h"
#include "common/place.h"
#include "core/decisions/input_status.h"
#include "daemon/calls/pending.h"

#include <errno.h>
#include <fcntl.h>

static void on_admitted(void *data, const GArray *names, int failure)
{
    pending *self = data;
    const call_parts *host = self->host;
    const Offer *offer = self->call->offer;
    if (failure) {
        pending_refuse(self, "%s cannot keep the inputs: %s", host->identity->name,
                       failure == ENOENT ? "it restarted while they were read; submit again"
                                         : g_strerror(failure));
        return;
    }
    for (guint i = 0; i < names->len; i++)
        inbox_post(host->inbox, (event){EVENT_STOCKED, .parcel = g_array_index(names, parcel, i)});
    inbox_post(host->inbox,
               (event){.kind = EVENT_OFFERED, .offered = {.job = offer->job, .last = offer->last}});
    self->answer.agent = host->identity->id;
    pending_answer(self);
}

void serve_offer(pending *self)
{
    const Offer *offer = self->call->offer;
    GArray *names = g_array_new(FALSE, FALSE, sizeof(parcel));
    for (size_t i = 0; i < offer->n_parcels; i++) {
        parcel name = parcel_of(offer->parcels[i]);
        g_array_append_val(names, name);
        inbox_post(self->host->inbox,
                   (event){.kind = EVENT_OFFERED, .offered = {.job = offer->job, .parcel = name}});
    }
    uint64_t free_bytes = 0;
    uint64_t wanted_bytes =
        offer->coming_bytes + place_reserve_bytes(self->host->options->directory, &free_bytes);
    if (wanted_bytes > free_bytes)
        inbox_post(self->host->inbox, (event){EVENT_CRAMPED, .bytes = wanted_bytes - free_bytes});
    warehouse_admit(self->host->warehouse, names, true, on_admitted, self);
}

void serve_audit(pending *self)
{
    const call_parts *host = self->host;
    const Audit *audit = self->call->audit;
    wire_auto Custody *custody = input_status(node_logs(host->node), node_members(host->node),
                                              audit->job->log, audit->job->job, audit->tasks);
    if (!custody) {
        pending_defer(self, "%s has not heard of the job's inputs", host->identity->name);
        return;
    }
    if (custody->complete && !self->mark && store_needed(host->store) > store_synced(host->store)) {
        self->mark = store_needed(host->store); /* the list that pins them must be durable too */
        g_queue_push_tail(&self->calls->audits, self);
        return;
    }
    custody->held_bytes += fetcher_arriving_bytes(host->fetcher);
    wire_set_body(&self->answer, custody);
    self->answer.agent = host->identity->id;
    pending_answer(self);
}

void wake_audits(calls *self)
{
    const call_parts *host = &self->parts;
    GQueue *audits = &self->audits;
    while (audits->length && store_failure(host->store))
        pending_defer(g_queue_pop_head(audits), "%s %s", host->identity->name,
                      store_failure(host->store));
    while (audits->length && ((pending *)audits->head->data)->mark <= store_synced(host->store))
        serve_audit(g_queue_pop_head(audits));
}

static bool may_upload(pending *self, const parcel *name)
{
    uint64_t offset = self->call->read->offset;
    upload_read read = {.reader =
                            name->id ^ g_str_hash(self->reply_address ? self->reply_address : ""),
                        .size_bytes = name->size_bytes,
                        .is_first = !offset,
                        .is_last = offset + CHUNK_BYTES >= name->size_bytes,
                        .sent_us = clock_now_us()};
    return uploads_admit(&self->calls->uploads, read, read.sent_us);
}

static void serve_parcel(pending *self)
{
    const Read *read = self->call->read;
    parcel name = parcel_of(read->parcel);
    g_autofree char *path = warehouse_path(self->host->warehouse, &name);
    closed_auto int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        if (errno == ENOENT)
            inbox_post(self->host->inbox, (event){EVENT_SPOILT, .parcel = name});
        pending_refuse(self, "%s lacks that input", self->host->identity->name);
        return;
    }
    self->answer.busy = !may_upload(self, &name);
    g_autoptr(GBytes) chunk = self->answer.busy ? NULL : chunk_read(file, read->offset);
    if (chunk)
        self->answer.data = wire_view(chunk);
    pending_answer(self);
}

typedef struct {
    pending *call;
    char *path;
    parcel name;
    bool sound;
} parcel_check;

static void check_parcel(void *data)
{
    parcel_check *self = data;
    self->sound = parcel_is_sound(self->path, &self->name);
    if (!self->sound)
        unlink(self->path);
}

static void on_checked(void *data)
{
    g_autofree parcel_check *self = data;
    if (!self->sound)
        inbox_post(self->call->host->inbox, (event){.kind = EVENT_SPOILT, .parcel = self->name});
    pending_answer(self->call);
    g_free(self->path);
}

static void serve_suspect(pending *self)
{
    warehouse *inputs = self->host->warehouse;
    parcel_check check = {.call = self, .name = parcel_of(self->call->read->parcel)};
    check.path = warehouse_path(inputs, &check.name);
    helper_do(warehouse_crew(inputs), check_parcel, on_checked, g_memdup2(&check, sizeof check));
}

void serve_read(pending *self)
{
    const Read *read = self->call->read;
    if (read->parcel->digest.len)
        (read->suspect ? serve_suspect : serve_parcel)(self);
    else
        (self->reply_address ? serve_own_output : serve_any_output)(self);
}
