/* This agent's dealings with each member, and what it believes of each. */
#pragma once

#include "core/base/context.h"

typedef struct {
    const member *member;

    bool asked;       /* a request stands at the member */
    bool answered;    /* the member has answered the request */
    bool served;      /* the request has led to a transfer */
    bool starved;     /* as the member was last told */
    int32_t priority; /* likewise */
    uint32_t boot;    /* the member's boot in which it was asked */
    double task_s;    /* how long a task was expected to take at the member */
    int64_t asked_us;
    int64_t lapses_us; /* when the request is no longer counted on */

    int64_t full_us; /* when the member last had no room, as far as this agent could tell */
    bool refuses_pushes;
    int64_t pushed_us;
    double pushed;     /* tasks pushed up to `pushed_us` that the member's last load may not show */
    uint64_t moved[2]; /* tasks given to the member: [0] of jobs homed here, [1] passed on */
} contact;

static inline bool contact_is_self(const contact *self)
{
    return self->member->position == 0;
}

typedef struct {
    const context *context;
    GPtrArray *all;   /* by position, with gaps */
    GPtrArray *asked; /* the peers where a request stands */
} contacts;

contacts contacts_new(const context *context);
void contacts_clear(contacts *self);

/* contacts_find is NULL if there have been no dealings. */
contact *contacts_find(const contacts *self, const member *with);
contact *contacts_ensure(contacts *self, const member *with);
contact *contacts_own(contacts *self);

void contacts_set_asked(contacts *self, contact *with, bool asked);

double contacts_round_trip_s(const contacts *self, const contact *with);

/* Tasks that were pushed too late to show in the peer's last load. */
double contacts_unseen_pushes(const contact *with);

/* How many of the peer's slots are expected to be free. The peer's last report fades, with its age,
 * into the `usual` share of its slots. */
double contacts_free_slots(const contacts *self, const contact *with, double task_s, double usual);
