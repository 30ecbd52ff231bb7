/* What the agents in view could do for one lot of tasks, and so which are too slow for it.
 *
 * A slow agent should leave a task alone if faster ones will finish it sooner. For one job in an
 * idle pool that is a matter of counting, and it cuts the tail of a sweep. But when jobs contend, a
 * task that waits for a fast slot takes that slot from another job's task. So only the fast agents'
 * spare time counts. And the longer that tasks have waited, the more tasks of other agents have
 * come meanwhile, which this agent cannot see. */
#pragma once

#include "core/balancing/fitness.h"
#include "core/balancing/stock.h"

typedef struct {
    const stock *stock;
    contacts *contacts;
    const view *view;

    /* From forecast_for. */
    const lot *tasks;
    double size;       /* of a task */
    double contention; /* at the fastest agents in view */
    double share;      /* of their time that this agent can count on */
    double delay_s;    /* that the tasks' age foretells, on top of queueing behind each other */
    double fastest_s;
    prospect agents[VIEW_PEERS + 1]; /* by bit, then this agent; all zero if it does not suit */
} forecast;

/* Does nothing if it is for that lot already. */
void forecast_for(forecast *self, const lot *tasks);

/* For both, the agent need not be in view. */
double forecast_task_s(const forecast *self, const contact *agent);
prospect forecast_appraise(const forecast *self, const contact *agent);

/* How long all the agents would need for the waiting tasks that find no free slot. */
double forecast_queue_s(const forecast *self);

/* How many of the lot's tasks would be better off there than waiting for faster agents. */
uint32_t forecast_worth(const forecast *self, const contact *agent);
