/* How long a search may go on: by the clock, or by a count of evaluations, which repeats exactly.
 * An evaluation is one candidate scored, be it a whole plan, a move or a partial plan. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool timed;
    double size; /* microseconds if timed, or else evaluations */
    double used;
    int64_t start_us;
} budget;

/* The clock starts now. */
budget budget_of_seconds(double seconds);
budget budget_of_evaluations(double evaluations);

/* Records evaluations about to be made. False if the budget was already used up. */
bool budget_spend(budget *self, double evaluations);

/* The share used as of the last spending, from 0 to 1. */
double budget_progress(const budget *self);

/* Returns a separate budget, made of `share` of what is left. Evaluations are deducted here and
 * now. */
budget budget_take(budget *self, double share);
