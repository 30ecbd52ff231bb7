/* Collects one run's attempts, loads and faults for a report. Every function takes a NULL report
 * recorder, and then does nothing. */
#pragma once

#include "sim/report/load_recorder.h"

typedef struct report_recorder report_recorder;

/* Call this once the world has all its machines, and before any has booted. */
report_recorder *report_recorder_new(const world *pool, report_data *told);

/* The world's hooks. `ready_us` is when the attempt's job came to be. */
void report_recorder_on_step(report_recorder *self, const machine *at);
void report_recorder_on_start(report_recorder *self, const machine *at, const sim_attempt *attempt);
void report_recorder_on_end(report_recorder *self, const machine *at, const sim_attempt *attempt,
                            int64_t ready_us);

/* Ends the current fault of a machine, or of all links if `at` is NULL, and begins the fault `what`
 * unless it is NULL. */
void report_recorder_set_open_fault(report_recorder *self, const machine *at, const char *what);

/* A fault whose end is known. */
void report_recorder_add_fault(report_recorder *self, uint32_t index, int64_t until_us,
                               const char *what);

/* Completes the report data, and frees the report recorder. */
void report_recorder_end(report_recorder *self);
