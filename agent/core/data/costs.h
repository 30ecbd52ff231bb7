/* What tasks have cost, by the signature of their command and inputs. A home remembers this across
 * jobs and restarts, in a table of fixed size where a newer task may push out an older. */
#pragma once

#include "core/base/context.h"

costs *costs_new(context *context);
void costs_destroy(costs *self);

/* In reference tasks. A task that is not remembered has cost 0. */
void costs_record(costs *self, uint64_t signature, double size);
double costs_recall(const costs *self, uint64_t signature);

void costs_restore(costs *self, const Cost *stored);
