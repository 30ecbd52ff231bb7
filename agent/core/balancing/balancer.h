/* Measures this agent's load, and moves tasks to or from it by Lee's exchange. */
#pragma once

#include "core/balancing/task_giver.h"

typedef struct balancer balancer;

typedef struct {
    uint32_t tno;
    double ptu_s;
    double vql_s;
    double t_low_s;
    double t_up_s;
    enum {
        LIGHT,
        MIDDLE,
        HEAVY
    } level;
    int64_t at_us; /* when it was read; 0 before the first tick */
} load_reading;

balancer *balancer_new(context *context, const policy *policy, const runtime_model *runtime_model,
                       const logs *logs, runner *runner);
void balancer_destroy(balancer *self);

/* Takes the arms of Message that belong to the exchange, and the accept token of a transfer. */
void balancer_receive(balancer *self, const member *from, const Message *message);

/* Brings the load that goes with every message up to date. */
void balancer_measure(balancer *self);

void balancer_tick(balancer *self);

/* As of the last tick. */
load_reading balancer_load_reading(const balancer *self);
const giver *balancer_giver(const balancer *self);

/* The load reading at the time of the giver's latest decision. */
load_reading balancer_load_reading_at_decision(const balancer *self);

const policy *balancer_policy(const balancer *self);
