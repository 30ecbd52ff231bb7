#include "core/data/cost_history.h"

#define TABLE_ENTRIES 65536

typedef struct {
    uint32_t check; /* the half of the signature that the entry's position does not give */
    float size;
} cost_entry;

struct costs {
    context *context;
    cost_entry *table; /* NULL until it is needed */
};

costs *cost_history_new(context *context)
{
    return g_memdup2(&(costs){.context = context, .table = NULL}, sizeof(costs));
}

void cost_history_destroy(costs *self)
{
    if (!self)
        return;
    g_free(self->table);
    g_free(self);
}

void cost_history_restore(costs *self, const Cost *stored)
{
    self->table = self->table ? self->table : g_new0(cost_entry, TABLE_ENTRIES);
    self->table[stored->signature % TABLE_ENTRIES] =
        (cost_entry){.check = (uint32_t)(stored->signature >> 32), .size = stored->size};
}

void cost_history_record(costs *self, uint64_t signature, double size)
{
    Cost latest = COST__INIT;
    latest.signature = signature;
    latest.size = (float)size;
    cost_history_restore(self, &latest);
    context_put(self->context,
                (store_effect){.kind = STORE_PUT,
                               .item_kind = ITEM_KIND__COST,
                               .key = signature % TABLE_ENTRIES,
                               .lazy = true},
                &latest);
}

double cost_history_find(const costs *self, uint64_t signature)
{
    const cost_entry *found = self->table ? &self->table[signature % TABLE_ENTRIES] : NULL;
    return found && found->check == signature >> 32 ? found->size : 0;
}
