#include "core/keeping/ledger/manifest.h"

#define WISHES 16

/* Where a task's share of `pinned` and of `packed` ends. */
typedef struct {
    uint32_t pinned_end;
    uint32_t packed_end;
    uint64_t size_bytes;
    uint64_t signature;
} line_item;

struct manifest {
    job_key job;
    context *context;
    whereabouts where;
    GArray *items; /* by task, from 0 */
    GPtrArray *pinned;
    GByteArray *packed;
    guint gathered; /* all of `pinned` before this is present, */
    uint64_t gathered_bytes;
    uint64_t losses; /* unless the depot has had more */
    supply_state state;
};

manifest *manifest_new(context *context, log_id log, job_key job)
{
    manifest *self = g_new(manifest, 1);
    *self = (manifest){.job = job,
                       .context = context,
                       .where = {.log = log},
                       .items = g_array_new(FALSE, FALSE, sizeof(line_item)),
                       .pinned = g_ptr_array_new(),
                       .packed = g_byte_array_new()};
    return self;
}

void manifest_destroy(manifest *self)
{
    if (!self)
        return;
    depot_unpin_all(self->context->depot, self->pinned);
    g_array_unref(self->items);
    g_byte_array_unref(self->packed);
    g_free(self);
}

static void add_item(manifest *self, ProtobufCBinaryData packed)
{
    wire_auto Inputs *inputs = wire_unpack(&inputs__descriptor, packed.data, packed.len);
    depot_pin_inputs(self->context->depot, inputs, self->pinned);
    g_byte_array_append(self->packed, packed.data, (guint)packed.len);
    line_item item = {.pinned_end = self->pinned->len,
                      .packed_end = self->packed->len,
                      .size_bytes = inputs ? inputs->size_bytes : 0,
                      .signature = inputs ? inputs->signature : 0};
    g_array_append_val(self->items, item);
}

void manifest_add(manifest *self, uint32_t first, const Consignment *part)
{
    if (!self->items->len && first == 1) {
        add_item(self, part->shared);
        self->where.holders[0] = part->origin;
    }
    if (first != self->items->len)
        return;
    for (size_t i = 0; i < part->n_own; i++)
        add_item(self, part->own[i]);
    self->state = SUPPLY_COMING;
}

uint32_t manifest_tasks(const manifest *self)
{
    return MAX(self->items->len, 1) - 1;
}

reading manifest_reading(const manifest *self, uint32_t task)
{
    if (task >= self->items->len)
        return (reading){0};
    const line_item *item = &g_array_index(self->items, line_item, task);
    line_item before = task ? item[-1] : (line_item){0};
    reading found = {.count = item->pinned_end - before.pinned_end,
                     .size_bytes = item->size_bytes,
                     .signature = item->signature,
                     .packed.len = item->packed_end - before.packed_end};
    found.parcels = found.count ? (holding **)self->pinned->pdata + before.pinned_end : NULL;
    found.packed.data = found.packed.len ? self->packed->data + before.packed_end : NULL;
    return found;
}

static holding *pinned_at(const manifest *self, guint position)
{
    return self->pinned->pdata[position];
}

supply_state manifest_gather(manifest *self)
{
    context *core = self->context;
    if (self->losses != depot_losses(core->depot))
        self->gathered_bytes = self->gathered = 0;
    self->losses = depot_losses(core->depot);
    while (self->gathered < self->pinned->len && pinned_at(self, self->gathered)->present)
        self->gathered_bytes += pinned_at(self, self->gathered++)->name.size_bytes;
    self->state = SUPPLY_HERE;
    for (guint i = self->gathered; i < MIN(self->gathered + WISHES, self->pinned->len); i++) {
        supply_state state = supply_want(core->supply, pinned_at(self, i), &self->where);
        self->state = MAX(self->state, state);
    }
    return self->state;
}

supply_state manifest_state(const manifest *self)
{
    return self->state;
}

uint64_t manifest_held_bytes(const manifest *self)
{
    return self->gathered_bytes;
}
