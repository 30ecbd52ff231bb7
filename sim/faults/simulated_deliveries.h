/* Plays `shoal fetch`: writes out the files of a job's results, and records that at the home. */
#pragma once

#include "sim/faults/checks/ground_truth.h"

typedef struct {
    ground_truth *facts;
    rng *random;
    machine *reminded[MAX_JOBS + 1]; /* by job key: a submitter that is about to deliver */
} deliveries;

/* The world's hook: the job's home has told that machine that files await it. */
void deliveries_on_reminder(deliveries *self, machine *at, const job_id *id);

/* Delivers for the machines that have been reminded. This steps machines, so no hook may call
 * it. */
void deliveries_act(deliveries *self);

/* A user whose submitting agent has gone for good fetches the files somewhere else. */
void deliveries_fetch_orphans(deliveries *self);
