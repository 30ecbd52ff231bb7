#include "sim/base/agenda.h"

/* A heap with four children a node is half as deep as a binary one, and they lie side by side. */
#define CHILDREN 4

typedef struct {
    agenda_event event;
    uint64_t serial;
} entry;

struct agenda {
    entry *heap;
    size_t count, capacity;
    uint64_t added;
    int64_t now_us;
};

agenda *agenda_new(void)
{
    return g_new0(agenda, 1);
}

void agenda_free(agenda *self)
{
    if (self)
        g_free(self->heap);
    g_free(self);
}

/* Without branches, which a heap would mispredict half the time. */
static bool precedes(const entry *a, const entry *b)
{
    return a->event.at_us - (a->serial < b->serial) < b->event.at_us;
}

static void rise(agenda *self, size_t hole, entry rising)
{
    while (hole > 0 && precedes(&rising, &self->heap[(hole - 1) / CHILDREN])) {
        self->heap[hole] = self->heap[(hole - 1) / CHILDREN];
        hole = (hole - 1) / CHILDREN;
    }
    self->heap[hole] = rising;
}

/* Fills the root from below, level by level, and returns the leaf that this leaves empty. */
static size_t sink_hole(agenda *self)
{
    size_t hole = 0;
    for (size_t first = 1; first < self->count; first = hole * CHILDREN + 1) {
        size_t best = first;
        for (size_t child = first + 1; child < MIN(first + CHILDREN, self->count); child++)
            best = precedes(&self->heap[child], &self->heap[best]) ? child : best;
        self->heap[hole] = self->heap[best];
        hole = best;
    }
    return hole;
}

void agenda_add(agenda *self, agenda_event event)
{
    g_assert(event.at_us >= self->now_us);
    if (self->count == self->capacity) {
        self->capacity = MAX(64, 2 * self->capacity);
        self->heap = g_renew(entry, self->heap, self->capacity);
    }
    rise(self, self->count++, (entry){event, self->added++});
}

bool agenda_take(agenda *self, agenda_event *event)
{
    if (self->count == 0)
        return false;
    *event = self->heap[0].event;
    self->now_us = event->at_us;
    entry last = self->heap[--self->count];
    rise(self, sink_hole(self), last);
    return true;
}

int64_t agenda_next_us(const agenda *self)
{
    return self->count ? self->heap[0].event.at_us : AGENDA_NEVER;
}
