/* The question that a consolidation method answers: on which hosts should these VMs go? */
#pragma once

#include "core/base/rng.h"
#include "sim/consolidate/hardware_types.h"

#include <math.h>

/* A host is hot when more than this share of its CPU is expected to be wanted. */
#define PLACEMENT_HOT 0.8

#define PLACEMENT_NOWHERE UINT32_MAX

/* What a VM is expected to use. */
typedef struct {
    double amounts[RESOURCE_COUNT];
} vm_needs;

typedef struct {
    const hardware_type *type;
    double used[RESOURCE_COUNT];
    uint32_t vms; /* a host with none is switched off */
} host_state;

static inline double host_share(const host_state *self, int resource)
{
    return self->used[resource] / self->type->amounts[resource];
}

/* Whether the VM would fit without making the host hot. An empty host takes any that it can hold.
 */
static inline bool host_fits(const host_state *self, const vm_needs *vm)
{
    for (int resource = RESOURCE_COUNT; resource-- > 0;) {
        double limit = resource != RESOURCE_CPU ? 1 : self->vms > 0 ? PLACEMENT_HOT : INFINITY;
        if (self->used[resource] + vm->amounts[resource] > limit * self->type->amounts[resource])
            return false;
    }
    return true;
}

/* Adds the VM if `sign` is 1, and removes it if -1. */
static inline void host_change(host_state *self, const vm_needs *vm, int sign)
{
    self->vms += (uint32_t)sign;
    for (int resource = 0; resource < RESOURCE_COUNT; resource++)
        self->used[resource] = self->vms ? self->used[resource] + sign * vm->amounts[resource] : 0;
}

typedef struct {
    const vm_needs *vms;
    uint32_t vm_count;
    host_state *hosts; /* a copy, which the method may change; those switched on come first */
    uint32_t host_count;
} placement;

typedef struct {
    rng random;
    double k;         /* the exponent of SISOA's inertia */
    GArray *progress; /* NULL, or doubles: a swarm appends its best fitness at each iteration */
} placement_means;

/* Chooses for each VM an index into the hosts, or PLACEMENT_NOWHERE if it finds no room. */
typedef void placement_function(const placement *asked, placement_means *means, uint32_t *chosen);

placement_function place_fifs, place_greedy, place_pso, place_sisoa;

typedef struct {
    const char *name;
    placement_function *place;
    bool drains; /* empties cold hosts, to switch them off */
} placement_method;

/* Ends with a NULL name. */
extern const placement_method placement_methods[];
