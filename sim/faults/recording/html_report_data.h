/* Collects one run's attempts, loads and faults for a report. Every function takes a NULL report
 * recorder, and then does nothing. */
#pragma once

#include "sim/report/load_recorder.h"

typedef struct html_report_data html_report_data;

/* Call this once the world has all its machines, and before any has booted. */
html_report_data *html_report_data_new(const world *pool, report_data *told);

/* The world's hooks. `ready_us` is when the attempt's job came to be. */
void html_report_data_on_step(html_report_data *self, const machine *at);
void html_report_data_on_start(html_report_data *self, const machine *at,
                               const sim_attempt *attempt);
void html_report_data_on_end(html_report_data *self, const machine *at, const sim_attempt *attempt,
                             int64_t ready_us);

/* Ends the current fault of a machine, or of all links if `at` is NULL, and begins the fault `what`
 * unless it is NULL. */
void html_report_data_set_open_fault(html_report_data *self, const machine *at, const char *what);

/* A fault whose end is known. */
void html_report_data_add_fault(html_report_data *self, uint32_t index, int64_t until_us,
                                const char *what);

/* Completes the report data, and frees the report recorder. */
void html_report_data_end(html_report_data *self);
