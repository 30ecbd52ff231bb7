/* When a job with inputs may be sealed, and so acknowledged: once a majority of its voters has the
 * inputs, and two agents do if two keepers are up.
 *
 * The submitter asks the home which keepers are up, asks each of those what it holds (see
 * input_status.h), and counts the answers here. */
#pragma once

#include <control.pb-c.h>
#include <stdbool.h>

typedef enum {
    SEAL_NOT_YET,
    SEAL_NOW,
    SEAL_NEVER, /* too many keepers cannot get the inputs */
} seal_decision;

/* Starts with only `from_home` set. */
typedef struct {
    const InputStatus *from_home;
    size_t holders;
    size_t voting_holders;
    size_t troubled;
    uint64_t most_bytes;        /* that one keeper holds */
    uint64_t second_most_bytes; /* which shows how far the second copy has got */
} seal_count;

/* `position` is the keeper's position in the home's list. A keeper that does not answer is left
 * out. */
void seal_count_answer(seal_count *self, size_t position, const InputStatus *answer);

seal_decision seal_decide(const seal_count *self);
