/* A data centre that moves VMs between hosts. All methods share how the centre predicts use, finds
 * hot and cold hosts and picks VMs to move. They differ in where those VMs go. */
#pragma once

#include "sim/consolidate/vm_placement.h"

#define CENTRE_MAX_HOSTS 10000

typedef struct {
    hardware host_types; /* hosts take the types in turn */
    hardware vm_types;   /* VMs take the types in equal blocks */
    uint32_t hosts;
} centre_design;

/* Sums over steps. */
typedef struct {
    double steps;
    double watts;
    double host_steps; /* of hosts that are on */
    double spare;      /* the idle share of each such host's CPU */
    double vm_steps;
    double violations; /* steps of VMs on a host that cannot give them all the CPU they want */
    double migrations;
} centre_tally;

typedef struct centre centre;

/* Places the VMs, given the share of its CPU that each wants at first. NULL if some find no room.
 * The swarm's progress is recorded for this placement only. */
centre *centre_new(const centre_design *design, const placement_method *method,
                   placement_means means, const double *use, uint32_t vms, GError **error);
void centre_destroy(centre *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(centre, centre_destroy)

/* Migrates by what earlier steps have shown, and only then meets this step's use. */
void centre_step(centre *self, const double *use, centre_tally *tally);

uint32_t centre_host_of(const centre *self, uint32_t vm);
