/* Parcels on simulated machines. Each machine's link carries one at a time each way. */
#include "sim/pool/world_state.h"

static void put(machine *at, parcel name)
{
    g_hash_table_add(at->parcels, g_memdup2(&name, sizeof name));
}

parcel world_parcel(uint64_t number, uint64_t size_bytes)
{
    return (parcel){.id = rng_mix(number) | 1, .size_bytes = size_bytes};
}

bool machine_holds(const machine *self, parcel name)
{
    return id_table_find(self->parcels, name.id);
}

void parcels_check(const machine *at, const Inputs *inputs)
{
    for (size_t i = 0; inputs && i < inputs->n_files; i++)
        g_assert(machine_holds(at, parcel_of(inputs->files[i]->content)));
}

void parcels_restore(world *self, machine *at)
{
    FOR_EACH_VALUE (parcel, each, at->parcels)
        world_step(self, at, &(event){.kind = EVENT_STOCKED, .parcel = *each});
}

/* When the last byte arrives, or 0 if the source is busy. */
static int64_t book(machine *source, machine *at, int64_t now_us, parcel name)
{
    int64_t begins_us = MAX(now_us, MAX(source->sending_until_us, at->receiving_until_us));
    double sending_s = (double)name.size_bytes / MIN(source->bandwidth, at->bandwidth);
    upload_read whole = {.reader = name.id ^ at->identity->id,
                         .size_bytes = name.size_bytes,
                         .is_first = true,
                         .is_last = true,
                         .sent_us = begins_us + microseconds_of(sending_s)};
    if (!uploads_admit(&source->uploads, whole, now_us))
        return 0;
    source->sending_until_us = at->receiving_until_us = whole.sent_us;
    return whole.sent_us;
}

void parcels_pull(world *self, machine *at, parcel_effect wanted)
{
    machine *source = world_find(self, wanted.from);
    const world_hooks *hooks = &self->settings.hooks;
    int64_t trip_us = !source || !source->node ? -1
                      : hooks->copy_us         ? hooks->copy_us(self->settings.owner, source, at)
                                               : 0;
    haul made = {.wanted = wanted, .verdict = PULL_FAILED};
    int64_t due_us = self->now_us + (trip_us < 0 ? SECOND : trip_us);
    if (trip_us >= 0 && machine_holds(source, wanted.name)) {
        int64_t ends_us = book(source, at, due_us, wanted.name);
        made.verdict = ends_us ? PULL_DONE : PULL_BUSY;
        due_us = MAX(due_us, ends_us);
    }
    world_schedule(self, at, DUE_PULL, due_us,
                   (agenda_event){.pointer = g_memdup2(&made, sizeof made)});
}

void parcels_on_pulled(world *self, machine *at, haul made)
{
    machine *source = world_find(self, made.wanted.from);
    if (made.verdict == PULL_DONE &&
        !(source && source->node && machine_holds(source, made.wanted.name)))
        made.verdict = PULL_FAILED;
    if (made.verdict == PULL_DONE) {
        put(at, made.wanted.name);
        at->received_bytes += made.wanted.name.size_bytes;
        source->sent_bytes += made.wanted.name.size_bytes;
    }
    world_step(self, at,
               &(event){.kind = EVENT_PULLED,
                        .pulled = {.parcel = made.wanted.name, .verdict = made.verdict}});
}

void world_offer(world *self, machine *at, job_key job, parcel name)
{
    put(at, name);
    world_step(self, at, &(event){.kind = EVENT_OFFERED, .offered = {.parcel = name, .job = job}});
    world_step(self, at, &(event){.kind = EVENT_STOCKED, .parcel = name});
}

/* Returns the packed Inputs. */
static GBytes *offer(world *self, machine *at, job_key job, parcel name)
{
    Inputs inputs = INPUTS__INIT;
    if (!name.id)
        return wire_pack(&inputs);
    world_offer(self, at, job, name);
    Parcel content = parcel_lend(&name);
    File file = FILE__INIT;
    file.content = &content;
    inputs.files = &(File *){&file};
    inputs.n_files = 1;
    inputs.size_bytes = name.size_bytes;
    inputs.signature = name.id;
    return wire_pack(&inputs);
}

void world_consign(world *self, machine *at, uint64_t call, log_id log, Submit part, parcel shared,
                   const parcel *own)
{
    Plan plan = part.plan ? *part.plan : (Plan)PLAN__INIT;
    g_autoptr(GPtrArray) packed = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree ProtobufCBinaryData *views = g_new(ProtobufCBinaryData, part.count);
    g_autoptr(GBytes) common = offer(self, at, part.job, shared);
    Consignment inputs = CONSIGNMENT__INIT;
    inputs.shared = wire_view(common);
    inputs.origin = at->identity->id;
    for (inputs.own = views; own && inputs.n_own < part.count; inputs.n_own++) {
        g_ptr_array_add(packed, offer(self, at, part.job, own[inputs.n_own]));
        views[inputs.n_own] = wire_view(packed->pdata[inputs.n_own]);
        plan.input_bytes += own[inputs.n_own].size_bytes;
    }
    plan.consigned = true;
    part.plan = part.plan ? &plan : NULL;
    part.inputs = &inputs;
    world_record(self, at, call, log, &part);
}

void world_seal(world *self, machine *at, uint64_t call, log_id log, job_key job, uint32_t tasks)
{
    Submit seal = SUBMIT__INIT;
    seal.job = job;
    seal.first = tasks + 1;
    seal.seals = true;
    world_record(self, at, call, log, &seal);
    world_step(self, at, &(event){.kind = EVENT_OFFERED, .offered = {.job = job, .last = true}});
}
