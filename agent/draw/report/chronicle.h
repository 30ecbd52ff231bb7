/* What happened to some tasks on some agents, real or simulated: all that a report shows. Its
 * memory does not grow with the number of attempts. Times are seconds from 0, and text is copied
 * and may hold any bytes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_AGENT UINT32_MAX

typedef struct chronicle chronicle;

typedef enum {
    FATE_SUCCEEDED,
    FATE_FAILED,
    FATE_LOST,
    FATE_CANCELLED,
    FATES,
} fate;

/* One attempt. */
typedef struct {
    uint32_t job; /* 0 if there is only one */
    uint32_t task;
    uint32_t attempt;
    uint32_t agent;
    uint32_t giver; /* may be NO_AGENT */
    fate fate;
    bool superseded; /* it is not the task's result */
    double ready_s;  /* the task could not have started earlier */
    double start_s;
    double run_s;
    double size_s; /* what it would have taken at speed 1 */
} stint;

/* Where on the page a remark goes. */
typedef enum {
    ON_WHOLE,
    ON_TIMELINE,
    ON_LOADS,
    ON_FLOWS,
    ON_BOUND,
    TOPICS,
} topic;

/* `subject` is set as code. `origin` ends "Time since ...". */
chronicle *chronicle_new(const char *title, const char *subject, const char *origin);
void chronicle_destroy(chronicle *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(chronicle, chronicle_destroy)

/* Agents count from 0. `slots` is raised to what the attempts prove. The fastest has speed 1. */
void chronicle_add_agent(chronicle *self, const char *name, uint32_t slots, double speed);

/* In any order. */
void chronicle_add_stint(chronicle *self, const stint *added);

/* The agent's VQL from one time to another. */
void chronicle_add_load(chronicle *self, uint32_t agent, double from_s, double to_s, double vql_s);

/* Adds to what that says, or will say, of those times. */
void chronicle_raise_load(chronicle *self, uint32_t agent, double from_s, double to_s, double by_s);

/* On an agent or, with NO_AGENT, on all. `to_s` is INFINITY if it was never mended. */
void chronicle_add_fault(chronicle *self, uint32_t agent, double from_s, double to_s,
                         const char *what);

void chronicle_remark(chronicle *self, topic about, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Words for the few attempts that the page lists. It may set either, for g_free. */
typedef void stint_teller(void *data, const stint *listed, char **command, char **ending);
void chronicle_set_teller(chronicle *self, stint_teller *teller, void *data);
