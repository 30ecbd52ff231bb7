/* What `shoal-sim plan` prints and saves. */
#pragma once

#include "sim/plan/evaluate_schedule.h"

typedef struct {
    const char *method;
    schedule *plan;
} plan_outcome;

/* Prints to stdout: a table, or in JSON an object for one outcome and an array for several. */
void plan_report_print(const problem *whole, double bound, const plan_outcome *outcomes,
                       size_t count, bool json);

/* Each returns a file's contents, for g_free. */
char *plan_report_csv(const problem *whole, plan_outcome outcome);
char *plan_report_gantt(const problem *whole, plan_outcome outcome);
