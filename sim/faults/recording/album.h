/* Collects one run's attempts, loads and faults for a report. Every function takes a NULL album,
 * and then does nothing. */
#pragma once

#include "sim/report/onlooker.h"

typedef struct album album;

/* Once the world has all its machines, and before any has booted. */
album *album_new(const world *pool, chronicle *told);

/* The world's hooks. `ready_us` is when the attempt's job came to be. */
void album_on_step(album *self, const machine *at);
void album_on_start(album *self, const machine *at, const sim_attempt *attempt);
void album_on_end(album *self, const machine *at, const sim_attempt *attempt, int64_t ready_us);

/* What ails a machine or, with a NULL one, all links, in place of what did. NULL for nothing. */
void album_set_ailment(album *self, const machine *at, const char *what);

/* A fault whose end is known. */
void album_add_fault(album *self, uint32_t index, int64_t until_us, const char *what);

/* Completes the chronicle, and frees the album. */
void album_end(album *self);
