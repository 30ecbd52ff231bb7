/* The peers that this agent's bit vectors stand for. In a large pool they are a bounded window on
 * the members, and the window moves on. */
#pragma once

#include "core/balancing/peer_contacts.h"

#define WINDOW_PEERS 64

/* Zero is empty. */
typedef struct {
    contact *peers[WINDOW_PEERS]; /* a bit each */
    uint32_t count;
    uint32_t known; /* peers in the pool at the last update */
    uint32_t next_position;
    uint32_t next_bit;
} peer_window;

/* Takes in the members that have joined, and swaps `swaps` more peers for ones outside the
 * window. */
void peer_window_update(peer_window *self, contacts *all, uint32_t swaps);
