/* Notes for a report what only the simulated agents themselves know. */
#pragma once

#include "draw/report/report_data.h"
#include "sim/pool/simulated_world.h"

#define REPORT_OPTION(variable, help)                                 \
    {                                                                 \
        "report", 0, 0, G_OPTION_ARG_FILENAME, variable, help, "FILE" \
    }

typedef struct load_recorder load_recorder;

/* The report data's agents are the world's machines, in order. */
load_recorder *load_recorder_new(report_data *told, uint32_t machines);

/* Call this when a machine has been stepped, or has gone down. */
void load_recorder_see(load_recorder *self, const machine *at, double now_s);

/* Carries each load on until `now_s`, and frees the load recorder. */
void load_recorder_end(load_recorder *self, double now_s);

/* Who gave the machine an attempt that has just started. May be NO_AGENT. */
uint32_t load_recorder_giver(const world *pool, const machine *at, const sim_attempt *attempt);
