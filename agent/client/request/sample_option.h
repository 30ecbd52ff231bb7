/* --sample: which tasks run first. */
#pragma once

#include "client/pool/client_hooks.h"
#include "common/base/error.h"
#include "core/base/task_spans.h"

/* `text` is a number or a percentage. The tasks are spread evenly from the smallest to the largest
 * by `sizes`, which may be empty. A sample of one is the largest task. If the sample would be the
 * whole job, no task is chosen. */
bool sample_choose(const client_hooks *hooks, const char *text, uint32_t total, const GArray *sizes,
                   spans *chosen, GError **error);
