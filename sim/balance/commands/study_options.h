/* What the balancing commands take from their command line: scenarios, policies and seeds. */
#pragma once

#include "common/subcommands.h"
#include "draw/table_writer.h"
#include "sim/balance/policy_study.h"

#define STUDY_OPTIONS_USUAL_SCENARIO "even-0.8"

typedef struct {
    GArray *scenarios;   /* of scenario, with the flags applied; never empty */
    GPtrArray *policies; /* of const sim_policy; never empty */
    uint32_t first_seed, seeds;
    /* If not 0, the scenarios are this many random labs, each with a seed of its own. */
    uint32_t labs;
    policy tuning;
    table_format format;
    swf *trace;     /* or NULL */
    GArray *roster; /* NULL unless the trace has its own pool */
} study_options;

typedef struct {
    const char *scenarios; /* as for --scenario, unless the user names some or gives a trace */
    const char *policies;  /* as for --policy */
} study_options_defaults;

/* Parses the common options, and the command's `own`. Says how much of a trace was used. */
study_options *study_options_parse(const command *asked, char **argv, const GOptionEntry *own,
                                   study_options_defaults defaults, GError **error);
void study_options_free(study_options *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(study_options, study_options_free)

/* A study, not yet run, of the scenario and the policy with these indices. */
study study_options_make_study(const study_options *self, size_t scenario_index,
                               size_t policy_index);
