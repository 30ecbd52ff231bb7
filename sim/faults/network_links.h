/* The network between the machines. A zeroed struct with `journal` and `random` set has no
 * faults. */
#pragma once

#include "sim/faults/recording/run_trace.h"

typedef struct {
    int64_t until_us;
    int64_t flap_us; /* the link is open and closed by turns of this length; 0 if it stays closed */
} link_cut;

typedef struct {
    run_trace *journal;
    rng *random;
    double loss; /* the chances, for each message */
    double repeat;
    double lateness;
    link_cut cuts[MAX_MACHINES][MAX_MACHINES];
} links;

/* Draws new chances of loss, repetition and lateness. */
void links_degrade(links *self);

/* Cuts some links of that machine, or of a group around it, one way or both, for a while. */
void links_partition(links *self, const machine *around, int64_t until_us);

void links_heal(links *self);

/* The world's hooks. */
void links_route(links *self, const machine *from, machine *to, GBytes *bytes);
int64_t links_copy_us(links *self, const machine *from, const machine *to);
