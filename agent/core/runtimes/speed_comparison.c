#include "core/runtimes/speed_comparison.h"

#include "core/runtimes/own_speed.h"

#include <math.h>

/* A round has at least this many runs, unless no other is to come. */
#define ROUND_RUNS 16

/* One task that runs for days holds up no more runs than this. */
#define MOST_RUNS 4096

/* Until shown otherwise, tasks differ as much as exponential ones do: pi^2 / 6. The most alike
 * still differ by 3%, and two jobs by half. */
#define UNPROVEN_VARIANCE 1.64
#define LEAST_VARIANCE 0.001
#define LEAST_JOB_VARIANCE 0.2

/* A scatter follows the latest MOST_DEGREES degrees of freedom, and is not trusted with fewer than
 * LEAST_DEGREES. */
#define MOST_DEGREES 100
#define LEAST_DEGREES 3

/* The runs of one agent in a comparison. */
typedef struct {
    const member *runner;
    double runs;
    double mean;   /* of their logarithms */
    double weight; /* of this agent's evidence on the size of the tasks */
} agent_runs;

void speed_comparison_clear(speed_comparison *self)
{
    g_clear_pointer(&self->runs, g_array_unref);
    g_clear_pointer(&self->lone_jobs, g_array_unref);
}

static void append_run(GArray **runs, timed_run run)
{
    if (!*runs)
        *runs = g_array_new(FALSE, FALSE, sizeof run);
    g_array_append_val(*runs, run);
}

void speed_comparison_add(speed_comparison *self, timed_run run)
{
    append_run(&self->runs, run);
}

/* The factor is near that of a one-sided 95% bound, by the chi-squared distribution. */
double run_scatter_variance(run_scatter self)
{
    if (self.degrees < LEAST_DEGREES)
        return UNPROVEN_VARIANCE;
    double caution = 1 + 60 / (self.degrees * self.degrees);
    return caution * self.squares / self.degrees + LEAST_VARIANCE;
}

static void add_to_agent(GArray *agents, timed_run run, run_scatter *scatter)
{
    agent_runs *own = (agent_runs *)(void *)agents->data;
    guint position = 0;
    while (position < agents->len && own[position].runner != run.runner)
        position++;
    if (position == agents->len) {
        agent_runs first = {.runner = run.runner, .runs = 1, .mean = run.log_s};
        g_array_append_val(agents, first);
        return;
    }
    double distance = run.log_s - own[position].mean;
    own[position].mean += distance / ++own[position].runs;
    scatter->squares += distance * (run.log_s - own[position].mean);
    scatter->degrees++;
}

static GArray *group_by_agent(const timed_run *runs, guint count, run_scatter *scatter)
{
    double kept = MIN(1, MAX(MOST_DEGREES - (double)count, 0) / MAX(scatter->degrees, 1));
    *scatter =
        (run_scatter){.squares = kept * scatter->squares, .degrees = kept * scatter->degrees};
    GArray *agents = g_array_new(FALSE, FALSE, sizeof(agent_runs));
    for (guint i = 0; i < count; i++)
        add_to_agent(agents, runs[i], scatter);
    return agents;
}

static double log_size(const context *core, const agent_runs *agent)
{
    return agent->mean - log(context_slowness(core, agent->runner));
}

/* The other agents' runs give the size of the tasks, and that gives this agent's slowness. */
static void tell_agents(context *core, GArray *agents, double variance)
{
    agent_runs *first = (agent_runs *)(void *)agents->data, *end = first + agents->len;
    double weights = 0, weighted_sizes = 0;
    for (agent_runs *each = first; each < end; each++) {
        double doubt = own_speed_doubt(context_load(core, each->runner)->doubt);
        each->weight = 1 / (doubt + variance / each->runs);
        weights += each->weight;
        weighted_sizes += each->weight * log_size(core, each);
    }
    for (agent_runs *each = first; agents->len > 1 && each < end; each++) {
        double others = weights - each->weight;
        double size = (weighted_sizes - each->weight * log_size(core, each)) / others;
        Timing timing = TIMING__INIT;
        timing.slowness = (float)exp(CLAMP(each->mean - size, -30, 30));
        timing.variance = (float)(variance / each->runs + 1 / others);
        context_send(core, each->runner, &timing);
    }
}

static void compare_job(speed_comparison *self, context *core, const timed_run *runs, guint count)
{
    g_autoptr(GArray) agents = group_by_agent(runs, count, &self->within_jobs);
    tell_agents(core, agents, run_scatter_variance(self->within_jobs));
    if (agents->len > 1)
        return;
    timed_run job_run = *runs;
    job_run.log_s = g_array_index(agents, agent_runs, 0).mean;
    append_run(&self->lone_jobs, job_run);
    if (self->lone_jobs->len < ROUND_RUNS)
        return;
    g_autoptr(GArray) lone = g_steal_pointer(&self->lone_jobs);
    g_autoptr(GArray) their_agents =
        group_by_agent((timed_run *)(void *)lone->data, lone->len, &self->across_jobs);
    tell_agents(core, their_agents,
                MAX(run_scatter_variance(self->across_jobs), LEAST_JOB_VARIANCE));
}

static int by_job(const void *left, const void *right)
{
    job_key first = ((const timed_run *)left)->job, second = ((const timed_run *)right)->job;
    return (first > second) - (first < second);
}

/* Moves the runs that were granted before `complete_until_us` to the front, and returns how many
 * they are. */
static guint gather_round(GArray *waiting, int64_t complete_until_us)
{
    timed_run *runs = (timed_run *)(void *)waiting->data;
    guint count = 0;
    for (guint i = 0; i < waiting->len; i++) {
        timed_run run = runs[i];
        if (run.granted_us >= complete_until_us)
            continue;
        runs[i] = runs[count];
        runs[count++] = run;
    }
    return count;
}

void speed_comparison_conclude(speed_comparison *self, context *core, int64_t complete_until_us)
{
    if (!self->runs)
        return;
    guint count = gather_round(self->runs, self->runs->len < MOST_RUNS ? complete_until_us : NEVER);
    if (count < ROUND_RUNS && complete_until_us != NEVER)
        return;
    timed_run *runs = (timed_run *)(void *)self->runs->data;
    qsort(runs, count, sizeof *runs, by_job);
    for (guint first = 0, end = 0; first < count; first = end) {
        while (end < count && runs[end].job == runs[first].job)
            end++;
        compare_job(self, core, runs + first, end - first);
    }
    g_array_remove_range(self->runs, 0, count);
    if (!self->runs->len)
        g_clear_pointer(&self->runs, g_array_unref);
}
