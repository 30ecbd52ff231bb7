/* Batch mode: tasks wait for their release, and each batch is planned on top of those before. */
#pragma once

#include "sim/plan/method_table.h"

/* Each task's arrival, rounded up to a multiple of `interval` unless that is 0. For g_free. */
double *batches_releases(const problem *whole, double interval);

/* Tasks with the same release are a batch. The batches share the budget by their sizes. */
void batches_plan(const problem *whole, const double *releases, const method *by,
                  method_means *means, uint32_t *assignment);
