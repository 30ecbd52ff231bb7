/* Builds a pool, and decides what befalls its machines and links until the storm is over. Then it
 * mends all that can be mended. In a calm run machines only join, leave and stop in good order. */
#pragma once

#include "sim/faults/checks/history.h"
#include "sim/faults/links.h"

typedef struct mishaps mishaps;

mishaps *mishaps_new(history *history, links *links, bool calm, int64_t storm_us);
void mishaps_destroy(mishaps *self);

/* NEVER once all is mended. */
int64_t mishaps_due_us(const mishaps *self);
void mishaps_act(mishaps *self);

/* Its disk is full, and it drops what it is sent. */
bool mishaps_is_deaf(const mishaps *self, const machine *at);
