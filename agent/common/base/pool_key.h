/* The pool's key: a Curve25519 secret, kept in a file as one line of Base64. */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

typedef struct {
    uint8_t secret[32];
} pool_key;

/* Refuses to replace a file. */
bool key_generate(const char *path, GError **error);

/* Refuses a file that others can read. */
bool key_load(const char *path, pool_key *key, GError **error);

/* A random number from the kernel. Never 0. */
uint64_t random_id(void);
