#include "daemon/mesh/injected_faults.h"

#include "common/base/pool_key.h"
#include "core/base/rng.h"

typedef struct {
    double loss;
    int64_t delay_us;
} rule;

struct faults {
    rng random;
    rule general;
    GHashTable *by_address;
};

faults *faults_new(void)
{
    faults *self = g_new(faults, 1);
    *self = (faults){.random = {.state = random_id()},
                     .by_address = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return self;
}

void faults_destroy(faults *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->by_address);
    g_free(self);
}

void faults_set(faults *self, const char *address, double loss, int64_t delay_us)
{
    rule added = {.loss = loss, .delay_us = delay_us};
    if (address) {
        g_hash_table_insert(self->by_address, g_strdup(address), g_memdup2(&added, sizeof added));
    } else {
        g_hash_table_remove_all(self->by_address);
        self->general = added;
    }
}

int64_t faults_judge(faults *self, const char *address)
{
    const rule *own = g_hash_table_lookup(self->by_address, address);
    const rule *applied = own ? own : &self->general;
    if (rng_chance(&self->random, applied->loss))
        return -1;
    return (int64_t)rng_between(&self->random, 0, 2 * (double)applied->delay_us);
}
