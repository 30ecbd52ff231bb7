/* Asks an agent on the submitter's machine what it sees of the job's directory. These calls block.
 */
#pragma once

#include <model.pb-c.h>

typedef struct {
    const char *state; /* of the warden's own agent, which relays the calls */
    const char *path;  /* of the job's directory */
    const Place *place;
    uint64_t agent; /* that sees that very directory; 0 until one is found */
} witness;

typedef enum {
    WITNESS_CONFIRMS,
    WITNESS_DENIES,
    WITNESS_ABSENT
} testimony;

/* Is `directory` the job's? It makes a file there for a moment, and has the witness look for it. */
testimony witness_test(witness *self, int directory);

/* Does the path still lead to the job's directory on the submitter's machine? A witness that does
 * not answer is not asked again. */
testimony witness_recheck(witness *self);
