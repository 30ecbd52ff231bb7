/* The options that say how to balance, which `shoal agent` and `shoal-sim` share. */
#pragma once

#include "common/base/error.h"
#include "core/balancing/policy.h"

enum {
    POLICY_OPTION_COUNT = 7
};

/* The options as they were typed. A zeroed struct means that none was given. */
typedef struct {
    char *typed[POLICY_OPTION_COUNT];
} policy_options;

void policy_options_clear(policy_options *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(policy_options, policy_options_clear)

/* Appends to an array of GOptionEntry the entries that fill `self`: --policy, unless the command
 * has one of its own, then the thresholds and the genetic algorithm's parameters. */
void policy_options_add(policy_options *self, GArray *entries, bool with_name);

/* POLICY_DEFAULT, with what was typed. */
bool policy_options_read(const policy_options *self, policy *chosen, GError **error);
