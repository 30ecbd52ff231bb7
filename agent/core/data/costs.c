#include "core/data/costs.h"

#define PLACES 65536

typedef struct {
    uint32_t check; /* the half of the signature that its place does not give */
    float size;
} memory;

struct costs {
    context *context;
    memory *table; /* NULL until it is needed */
};

costs *costs_new(context *context)
{
    return g_memdup2(&(costs){.context = context, .table = NULL}, sizeof(costs));
}

void costs_destroy(costs *self)
{
    if (!self)
        return;
    g_free(self->table);
    g_free(self);
}

void costs_restore(costs *self, const Cost *stored)
{
    self->table = self->table ? self->table : g_new0(memory, PLACES);
    self->table[stored->signature % PLACES] =
        (memory){.check = (uint32_t)(stored->signature >> 32), .size = stored->size};
}

void costs_record(costs *self, uint64_t signature, double size)
{
    Cost latest = COST__INIT;
    latest.signature = signature;
    latest.size = (float)size;
    costs_restore(self, &latest);
    context_put(
        self->context,
        (store_effect){
            .kind = STORE_PUT, .shelf = SHELF__COST, .key = signature % PLACES, .lazy = true},
        &latest);
}

double costs_recall(const costs *self, uint64_t signature)
{
    const memory *found = self->table ? &self->table[signature % PLACES] : NULL;
    return found && found->check == signature >> 32 ? found->size : 0;
}
