/* A short life of a busy pool, the same every time: jobs, orders, a join and a hand-over. */
#pragma once

#include "sim/pool/simulated_world.h"

typedef struct {
    uint16_t at_ms;
    uint8_t to; /* a machine, modulo their number */
    GBytes *bytes;
} fuzz_message;

/* An array of letters, which owns their bytes. */
GArray *fuzz_messages_new(void);

/* Plays the scene with the forgeries delivered among its own messages, which are added to `sent`
 * unless that is NULL. Stops the program if an agent acts on a message of another protocol
 * version, or is busy for ever while time stands still. */
void fuzz_fixture_play(const GArray *forged, GArray *sent);
