/* The name of some content, as a value. */
#pragma once

#include <files.pb-c.h>
#include <stdbool.h>
#include <stdint.h>

#define DIGEST_BYTES 32

typedef struct {
    union {
        uint64_t id; /* its start, which tells parcels apart in tables */
        uint8_t digest[DIGEST_BYTES];
    };
    uint64_t size_bytes;
} parcel;

/* A digest of another length gives a name that no content has. */
parcel parcel_of(const Parcel *message);

bool parcel_equal(const parcel *left, const parcel *right);

/* Borrows the digest. */
Parcel parcel_lend(const parcel *self);
