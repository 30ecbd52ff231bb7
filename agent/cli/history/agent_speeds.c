/* A run time is the size of its job's tasks times the slowness of its agent, give or take. So the
 * logarithms of both are fitted by least squares, in turns. What an agent says of itself is the
 * starting point, and counts for more where it ran few tasks or tasks differ much. */
#include "cli/history/agent_job_share.h"
#include "core/runtimes/own_speed.h"

#include <math.h>

#define ROUNDS 50

/* The variance among one agent's runs of one job. It takes a few runs to bring the estimate down
 * from 1. */
static double noise_of(const part *parts, size_t count)
{
    double squares = 1, freedom = 1;
    for (const part *each = parts; each < parts + count; each++) {
        if (!each->successes)
            continue;
        squares += each->log_squares - each->log_sum * each->log_sum / (double)each->successes;
        freedom += (double)each->successes - 1;
    }
    return squares / freedom;
}

/* An agent that the pool has forgotten is taken for a middling one. */
static double *claimed_logs(const agent_index *agents)
{
    double *logs = g_new0(double, agent_index_count(agents)), sum = 0, known = 0;
    for (uint32_t i = 0; i < agent_index_count(agents); i++) {
        logs[i] = agent_index_at(agents, i)->slowness > 0 ? log(agent_index_at(agents, i)->slowness)
                                                          : NAN;
        sum += isnan(logs[i]) ? 0 : logs[i];
        known += !isnan(logs[i]);
    }
    for (uint32_t i = 0; i < agent_index_count(agents); i++)
        logs[i] = isnan(logs[i]) ? sum / MAX(known, 1) : logs[i];
    return logs;
}

/* Adds what one job says of each agent's slowness, and returns how many parts the job has. */
static size_t weigh_job(const part *parts, size_t most, const double *logs, double *sums,
                        double *weights)
{
    size_t count = 0;
    double size = 0, runs = 0;
    for (; count < most && parts[count].job == parts->job; count++) {
        size +=
            parts[count].log_sum - (double)parts[count].successes * logs[parts[count].agent->index];
        runs += (double)parts[count].successes;
    }
    for (const part *each = parts; runs > 0 && each < parts + count; each++) {
        /* A job that one agent ran alone says nothing of that agent. */
        if ((double)each->successes == runs)
            continue;
        sums[each->agent->index] += each->log_sum - (double)each->successes * size / runs;
        weights[each->agent->index] += (double)each->successes;
    }
    return count;
}

double *parts_speeds(const part *parts, size_t count, const agent_index *agents)
{
    uint32_t size = agent_index_count(agents);
    double claim_weight = noise_of(parts, count) / CALIBRATION_DOUBT;
    g_autofree double *claims = claimed_logs(agents);
    double *logs = g_memdup2(claims, size * sizeof *claims);
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree double *sums = g_new0(double, size);
        g_autofree double *weights = g_new0(double, size);
        for (size_t at = 0; at < count;)
            at += weigh_job(parts + at, count - at, logs, sums, weights);
        for (uint32_t i = 0; i < size; i++)
            logs[i] = (sums[i] + claim_weight * claims[i]) / (weights[i] + claim_weight);
    }
    for (uint32_t i = 0; i < size; i++)
        logs[i] = exp(-logs[i]);
    return logs;
}
