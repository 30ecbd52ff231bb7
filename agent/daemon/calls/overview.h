/* The trends and jobs that an Inspect asks for: first this agent's, and then those of its peers. */
#pragma once

#include "common/load_history.h"
#include "core/node_state_machine.h"

#include <control.pb-c.h>

typedef struct overview overview;

overview *overview_new(const node *node, const load_history *history, const Inspect *asked);
void overview_destroy(overview *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(overview, overview_destroy)

/* Adds a peer's answer to the same Inspect, and takes ownership of the answer. */
void overview_add(overview *self, Answer *answer);

/* The `jobs` and `insight` borrow from the overview. */
InspectAnswer overview_show(overview *self);
