/* Who has moved tasks to whom, from how the agents' totals grow between two readings. */
#pragma once

#include "client/pool/agent_display.h"

typedef struct {
    char *name;
    uint64_t tasks;
} recipient;

/* One giver's, between two readings. */
typedef struct {
    int64_t at_us;
    char *giver;
    uint64_t tasks;
    GArray *recipients; /* the one that got most first */
} migration;

typedef struct migrations migrations;

migrations *migrations_new(void);
void migrations_destroy(migrations *self);

/* Totals that an agent reached before the first agent list are no news. */
void migrations_update(migrations *self, const Answer *agent_list, int64_t at_us);

/* Of migration: the latest few hundred, the newest first. */
const GPtrArray *migrations_latest(const migrations *self);
