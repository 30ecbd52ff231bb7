/* Events waiting in virtual time. Those due at the same moment leave in the order they came. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define AGENDA_NEVER INT64_MAX

typedef struct agenda agenda;

/* Only at_us means anything to the agenda, which neither follows nor frees `pointer`. */
typedef struct {
    int64_t at_us;
    uint32_t kind;
    uint32_t agent;
    union {
        void *pointer;
        uint64_t word;
        struct {
            uint32_t from, item;
        };
    };
} agenda_event;

agenda *agenda_new(void);
void agenda_free(agenda *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(agenda, agenda_free)

/* The event must not be earlier than the last one taken. */
void agenda_add(agenda *self, agenda_event event);

/* Removes the earliest event. False if there is none. */
bool agenda_take(agenda *self, agenda_event *event);

/* When the earliest event is due, or AGENDA_NEVER. */
int64_t agenda_next_us(const agenda *self);
