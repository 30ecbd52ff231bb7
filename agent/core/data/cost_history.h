/* What tasks have cost, by the signature of their command and inputs. A home remembers the costs
 * across jobs and restarts, in a table of fixed size where a newer task may push out an older. */
#pragma once

#include "core/base/context.h"

costs *cost_history_new(context *context);
void cost_history_destroy(costs *self);

/* Sizes are in reference tasks. A task that is not remembered has cost 0. */
void cost_history_record(costs *self, uint64_t signature, double size);
double cost_history_find(const costs *self, uint64_t signature);

void cost_history_restore(costs *self, const Cost *stored);
