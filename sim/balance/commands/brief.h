/* What the balancing commands take from their command line: scenarios, policies and seeds. */
#pragma once

#include "common/command.h"
#include "draw/table.h"
#include "sim/balance/study.h"

#define BRIEF_USUAL_SCENARIO "even-0.8"

typedef struct {
    GArray *scenarios;   /* of scenario, with the flags applied; never empty */
    GPtrArray *policies; /* of const sim_policy; never empty */
    uint32_t first_seed, seeds;
    uint32_t labs; /* if not 0, the scenarios are so many labs, each with a seed of its own */
    policy tuning;
    table_format format;
    swf *trace;     /* or NULL */
    GArray *roster; /* NULL unless the trace has its own pool */
} brief;

typedef struct {
    const char *scenarios; /* as for --scenario, unless the user names some or gives a trace */
    const char *policies;  /* as for --policy */
} brief_defaults;

/* Parses the common options, and the command's `own`. Says how much of a trace was used. */
brief *brief_parse(const command *asked, char **argv, const GOptionEntry *own,
                   brief_defaults defaults, GError **error);
void brief_free(brief *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(brief, brief_free)

/* A study, not yet run, of the scenario and the policy with these indices. */
study brief_study(const brief *self, size_t scenario_index, size_t policy_index);
