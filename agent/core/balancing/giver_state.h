/* What asking.c and giving.c share. */
#pragma once

#include "core/balancing/giver.h"
#include "core/balancing/population.h"

/* This agent's dealings with one member. */
typedef struct {
    const member *member;
    bool asked;  /* a request stands there */
    bool served; /* and has led to a transfer */
    int64_t asked_us;
    uint64_t moved[2];
} contact;

struct giver {
    context *context;
    const pace *pace;
    stock *stock;
    taker *taker;
    population *population;
    view view;
    GHashTable *contacts;
    GPtrArray *asked; /* the contacts, other than this agent, where a request stands */
    uint32_t unanswered;
    uint64_t decided_for; /* waiting tasks at the last decision */
    job_key decided_first;
    job_key own_first;
    int64_t decide_us;
    giver_counts counts;
};

contact *giver_contact(giver *self, const member *with);
void giver_drop_request(giver *self, contact *with);
bool giver_has_asked(const giver *self, const member *peer);
double giver_task_s(const giver *self, const lot *tasks, const member *agent);

/* How many of the lot's tasks would finish sooner at that agent than by waiting for faster ones. */
uint32_t giver_worth(const giver *self, const lot *tasks, const member *agent);
