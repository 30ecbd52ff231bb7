/* The way by which the parts of an agent give events to its node.
 *
 * The node must not be stepped from within one of its own effects, or while the store is failing.
 * So most events are posted, and wait here until the agent's loop steps them in order. */
#pragma once

#include "core/node_state_machine.h"

typedef struct inbox inbox;

/* Steps the node with the event, and performs the effects. */
typedef void (*inbox_stepper)(void *owner, const event *event);

inbox *inbox_new(inbox_stepper step, void *owner);
void inbox_destroy(inbox *self);

/* The event must point to nothing. */
void inbox_post(inbox *self, event event);

/* For an event that points into `message`. Takes the message, which must be one for wire_free. */
void inbox_post_with(inbox *self, event event, void *message);

/* Steps the node with this event ahead of the events that wait. Must not be called from within an
 * effect, or while the store is failing. */
void inbox_step_now(inbox *self, const event *event);

bool inbox_is_empty(const inbox *self);

/* Steps the event that has waited longest. The inbox must not be empty. */
void inbox_step_oldest(inbox *self);
