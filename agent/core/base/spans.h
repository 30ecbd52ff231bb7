/* A set of task numbers, as sorted runs. A million waiting tasks are one span. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t first;
    uint32_t count;
    uint32_t failures; /* attempts that the task itself has failed */
    uint32_t losses;   /* what faults have done to it: a sum of the three below */
} span;

#define SPAN_WARY 1U   /* it has been in a lost grant, started or not */
#define SPAN_STRIKE 2U /* for each time that its runner died under it: three at most */
#define SPAN_LOSS 8U   /* for each attempt lost */

#define SPAN_ALL ((span){.first = 1, .count = UINT32_MAX})

/* Zero is the empty set. */
typedef struct {
    span *at;
    uint32_t length;
    uint32_t capacity;
    uint32_t tasks;
} spans;

void spans_clear(spans *self);
spans spans_copy(const spans *self);

/* Ignores a span that is empty, out of range, or overlaps the set. */
void spans_add(spans *self, span added);
void spans_add_task(spans *self, uint32_t task);

/* NULL if the task is not in the set. */
const span *spans_find(const spans *self, uint32_t task);

/* Moves the tasks that `range` covers to `to`, or drops them if that is NULL. Returns how many. */
uint32_t spans_move(spans *self, span range, spans *to);

/* The number of the attempt that a task of this span makes next. */
static inline uint32_t span_attempt(span tasks)
{
    return 1 + tasks.failures + tasks.losses / SPAN_LOSS;
}

static inline uint32_t span_strikes(span tasks)
{
    return tasks.losses % SPAN_LOSS / SPAN_STRIKE;
}

/* In a message, a set is its spans' fields in order. This lends one to a repeated field. */
#define SPANS_LEND(message, field, set) \
    ((message).n_##field = 4 * (size_t)(set).length, (message).field = (uint32_t *)(set).at)

/* And this reads one back, into a set for spans_clear. */
#define SPANS_OF(message, field) spans_from_words((message).field, (message).n_##field)
spans spans_from_words(const uint32_t *words, size_t count);

#define spans_auto __attribute__((cleanup(spans_clear))) spans
