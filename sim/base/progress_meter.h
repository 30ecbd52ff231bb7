/* Shows on stderr how far a long run has come. Silent for the first second, and unless stderr is
 * a terminal. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct meter meter;

meter *meter_new(uint64_t total_steps);

/* Cheap enough for an inner loop. Takes NULL. */
void meter_step(meter *self);

/* Erases the line. */
void meter_free(meter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(meter, meter_free)
