/* Who has moved tasks to whom, from how the agents' totals grow between two snapshots. */
#pragma once

#include "client/pool/agent_display.h"

typedef struct {
    char *name;
    uint64_t tasks;
} recipient;

/* The tasks that one giver moved between two snapshots. */
typedef struct {
    int64_t at_us;
    char *giver;
    uint64_t tasks;
    GArray *recipients; /* of recipient, with the most tasks first */
} migration;

typedef struct migrations migrations;

migrations *migrations_new(void);
void migrations_destroy(migrations *self);

/* Tasks that an agent had moved before the first agent list do not count as migrations. */
void migrations_update(migrations *self, const Answer *agent_list, int64_t at_us);

/* An array of `migration`: the latest few hundred, the newest first. */
const GPtrArray *migrations_latest(const migrations *self);
