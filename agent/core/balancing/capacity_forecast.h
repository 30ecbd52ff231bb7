/* What the agents in the peer window could do for one job backlog, and so which agents are too slow
 * for it.
 *
 * A slow agent should leave a task alone if faster ones will finish it sooner. For one job in an
 * idle pool that is a matter of counting, and it cuts the tail of a sweep. But when jobs contend, a
 * task that waits for a fast slot takes that slot from another job's task. So only the fast agents'
 * spare time counts. And the longer that tasks have waited, the more tasks of other agents have
 * come meanwhile, which this agent cannot see. */
#pragma once

#include "core/balancing/backlog.h"
#include "core/balancing/peer_set_fitness.h"

typedef struct {
    const backlog *backlog;
    contacts *contacts;
    const peer_window *window;

    /* From capacity_forecast_for. */
    const job_backlog *tasks;
    double size;       /* of a task */
    double contention; /* at the fastest agents in the peer window */
    double share;      /* of those agents' time that this agent can count on */
    double delay_s;    /* that the tasks' age foretells, on top of queueing behind each other */
    double fastest_s;
    peer_estimate agents[WINDOW_PEERS + 1]; /* by bit, then this agent; zero if unsuitable */
} capacity_forecast;

/* Makes the forecast for the job backlog, unless it is for that job backlog already. */
void capacity_forecast_for(capacity_forecast *self, const job_backlog *tasks);

/* For both, the agent need not be in the peer window. */
double capacity_forecast_task_s(const capacity_forecast *self, const contact *agent);
peer_estimate capacity_forecast_estimate(const capacity_forecast *self, const contact *agent);

/* How long all the agents would need for the waiting tasks that find no free slot. */
double capacity_forecast_queue_s(const capacity_forecast *self);

/* How many of the job backlog's tasks would be better off at the agent than waiting for faster
 * agents. */
uint32_t capacity_forecast_worth(const capacity_forecast *self, const contact *agent);
