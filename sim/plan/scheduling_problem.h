/* What every planner is given: independent tasks, and the time that each takes on each machine.
 *
 * A planner answers with an assignment: an array that holds each task's machine. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PROBLEM_MAX_TASKS 100000
#define PROBLEM_MAX_MACHINES 2000
#define PROBLEM_MAX_TIMES 20000000

/* Leaves room to add up and square any of the numbers that a file may hold. */
#define PROBLEM_MAX_NUMBER 1e100

typedef struct data_grid data_grid;

typedef struct {
    uint32_t tasks;
    uint32_t machines;
    double *times;    /* task by task; finite, and not negative */
    double *arrivals; /* of each task */
    double *ready;    /* when each machine can first start a task */

    /* Each of these is NULL unless the input gave it. */
    double *prices; /* of a unit of time on each machine */
    char **task_names;
    char **machine_names;
    data_grid *grid;
} problem;

/* All times, arrivals and ready times start as 0. */
problem *problem_new(uint32_t tasks, uint32_t machines);
void problem_destroy(problem *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(problem, problem_destroy)

/* False if the size is nothing, or past the limits above. */
bool problem_check_size(size_t tasks, size_t machines, GError **error);

/* The task's time on each machine. */
static inline double *problem_times(const problem *self, uint32_t task)
{
    return self->times + (size_t)task * self->machines;
}

/* Fills in when each machine finishes, arrivals aside, and returns the latest: the makespan. */
double problem_loads(const problem *self, const uint32_t *assignment, double *loads);
double problem_makespan(const problem *self, const uint32_t *assignment);

/* The machine where the task would finish first after `loads`; the lowest of equals. */
uint32_t problem_soonest(const problem *self, uint32_t task, const double *loads);

/* The given name, or else the number from 0. For g_free. */
char *problem_task_name(const problem *self, uint32_t task);
char *problem_machine_name(const problem *self, uint32_t machine);
