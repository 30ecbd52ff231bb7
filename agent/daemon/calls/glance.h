/* The trends and jobs that an Inspect asks for: this agent's, and then those of any others. */
#pragma once

#include "common/load_history.h"
#include "core/node.h"

#include <control.pb-c.h>

typedef struct glance glance;

glance *glance_new(const node *node, const load_history *history, const Inspect *asked);
void glance_destroy(glance *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(glance, glance_destroy)

/* Takes a peer's answer to the same question. */
void glance_add(glance *self, Answer *answer);

/* Sets the answer's `jobs` and `insight`, which borrow from the glance. */
void glance_show(glance *self, Answer *answer);
