/* Notes for a report what only the simulated agents themselves know. */
#pragma once

#include "draw/report/chronicle.h"
#include "sim/pool/world.h"

#define REPORT_OPTION(variable, help)                                 \
    {                                                                 \
        "report", 0, 0, G_OPTION_ARG_FILENAME, variable, help, "FILE" \
    }

typedef struct onlooker onlooker;

/* The chronicle's agents are the world's machines, in order. */
onlooker *onlooker_new(chronicle *told, uint32_t machines);

/* Call it when a machine has been stepped, or has gone down. */
void onlooker_see(onlooker *self, const machine *at, double now_s);

/* Carries each load on until then, and frees the onlooker. */
void onlooker_end(onlooker *self, double now_s);

/* Who gave the machine an attempt that has just started. May be NO_AGENT. */
uint32_t onlooker_giver(const world *pool, const machine *at, const sim_attempt *attempt);
