/* This agent's dealings with each member, and what it believes of them. */
#pragma once

#include "core/context.h"

typedef struct {
    const member *member;

    bool asked;       /* a request stands there */
    bool answered;    /* and is known to */
    bool served;      /* and has led to a transfer */
    bool starved;     /* as it was last told, */
    int32_t priority; /* likewise */
    uint32_t boot;    /* in which it was asked */
    double task_s;    /* that a task was expected to take there */
    int64_t asked_us;
    int64_t lapses_us; /* when the request is no longer counted on */

    int64_t full_us;     /* when it last had no room, as far as this agent could tell */
    double round_trip_s; /* 0 until measured */
    uint64_t moved[2];   /* tasks given to it: of jobs here, and passed on */
} contact;

static inline bool contact_is_self(const contact *self)
{
    return self->member->position == 0;
}

typedef struct {
    const context *context;
    GPtrArray *all;      /* by position, with gaps */
    GPtrArray *asked;    /* the peers where a request stands */
    double round_trip_s; /* over all peers; 0 until measured */
} contacts;

contacts contacts_new(const context *context);
void contacts_clear(contacts *self);

/* contacts_find is NULL if there have been no dealings. */
contact *contacts_find(const contacts *self, const member *with);
contact *contacts_ensure(contacts *self, const member *with);
contact *contacts_own(contacts *self);

void contacts_set_asked(contacts *self, contact *with, bool asked);

/* The first answer to a request times the link. It had stood there for `stood_us`. */
void contacts_on_answer(contacts *self, contact *with, int64_t stood_us);

double contacts_round_trip_s(const contacts *self, const contact *with);

/* As last heard. */
const Load *contacts_load(const contacts *self, const contact *with);

/* The chance that a slot there is free now: the last news of it, fading into `usual`. */
double contacts_chance_free(const contacts *self, const contact *with, double task_s, double usual);
