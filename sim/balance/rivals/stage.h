/* What the rivals have in common: agents with slots and a queue, messages that take time, and the
 * loop that plays a workload to its end. A rival supplies only its decisions. */
#pragma once

#include "core/base/rng.h"
#include "sim/balance/model/trial.h"
#include "sim/base/agenda.h"

typedef struct stage stage;

typedef struct {
    GQueue waiting;    /* of tasks, which the stage starts as slots free up */
    uint32_t busy;     /* slots running a task, or held for one */
    uint32_t expected; /* tasks on their way to this queue */
} stage_agent;

/* All but `arrive` may be NULL. */
typedef struct {
    void (*begin)(stage *self);
    void (*arrive)(stage *self, uint32_t home, uint32_t task);
    void (*freed)(stage *self, uint32_t agent); /* a slot is free, and nothing waits there */
    void (*receive)(stage *self, agenda_event message);
} stage_script;

struct stage {
    trial *run;
    const pool *pool;
    void *state; /* the rival's own */
    stage_agent *agents;
    int64_t now_us;
    rng random;

    const stage_script *script;
    agenda *agenda;
    uint32_t unfinished;
};

void stage_play(trial *run, const stage_script *script, void *state);

/* The script receives this after the link's time. Kinds are the rival's own, counted from 0. */
void stage_send(stage *self, uint32_t kind, uint32_t from, uint32_t to, uint32_t item);

/* The same from an agent to itself, after a delay. */
void stage_remind(stage *self, uint32_t kind, uint32_t agent, int64_t delay_us, uint32_t item);

/* Starts the task if the agent has a free slot, and queues it there if not. */
void stage_enqueue(stage *self, uint32_t agent, uint32_t task);

/* Sends a task to a queue. The caller has counted it as expected there. */
void stage_transfer(stage *self, uint32_t from, uint32_t to, uint32_t task);

/* Takes a free slot now, and starts the task in it after a delay. */
void stage_start(stage *self, uint32_t agent, uint32_t task, int64_t delay_us);

bool stage_has_room(const stage *self, uint32_t agent);

/* When one more task would end at this agent, in run times of a mean task on the fastest. */
double stage_outlook(const stage *self, uint32_t agent);

/* Another agent, at random, that is not among those tried. The pool must have one. */
uint32_t stage_peer(stage *self, uint32_t agent, const uint32_t *tried, uint32_t tried_count);
