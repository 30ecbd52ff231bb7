/* Tabu search: takes the best of a sample of moves, uphill if need be, and then leaves the tasks
 * that moved alone for a while. */
#include "sim/plan/methods/assignment_walk.h"

#include <math.h>

#define SAMPLES_PER_TASK 8
#define LONGEST_TENURE 10

void plan_tabu(const problem *batch, method_means *means, uint32_t *assignment)
{
    g_autoptr(walk) path = walk_new(batch, assignment);
    g_autofree uint64_t *free_at = g_new0(uint64_t, batch->tasks);
    uint32_t samples = SAMPLES_PER_TASK * batch->tasks;
    for (uint64_t step = 1; budget_spend(&means->allowed, samples); step++) {
        walk_move best = {.rise = INFINITY};
        walk_move move;
        for (uint32_t i = 0; i < samples; i++) {
            if (!walk_propose(path, &means->random, &move))
                return;
            if (move.rise < best.rise && free_at[move.task] <= step && free_at[move.other] <= step)
                best = move;
        }
        if (isinf(best.rise))
            continue;
        walk_take(path, best);
        free_at[best.task] = step + 2 + rng_below(&means->random, LONGEST_TENURE - 1);
        free_at[best.other] = free_at[best.task];
    }
}
