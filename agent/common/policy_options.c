#include "common/policy_options.h"

#include "common/option_values.h"

enum {
    NAME,
    T_LOW,
    T_UP,
    POPULATION,
    CROSSOVER,
    MUTATION,
    EVALUATIONS,
};

/* The largest search takes some 10 ms, which an agent can spare without missing a lease. */
static const struct {
    const char *name, *placeholder, *help;
    argument_limits limits;
} options[POLICY_OPTION_COUNT] = {
    [NAME] = {"policy", "NAME", "How to balance: adaptive (the default) or paper", {0}},
    [T_LOW] = {"t-low",
               "SECONDS",
               "Take peers' tasks only at this VQL or less",
               {.low = 0, .high = 1e9, .whole = false}},
    [T_UP] = {"t-up",
              "SECONDS",
              "Ask peers only at this VQL or more",
              {.low = 0, .high = 1e9, .whole = false}},
    [POPULATION] = {"population",
                    "N",
                    "Bit vectors that an agent breeds (50)",
                    {.low = 2, .high = 10000, .whole = true}},
    [CROSSOVER] = {"crossover",
                   "RATE",
                   "Share of children with two parents (0.7)",
                   {.low = 0, .high = 1, .whole = false}},
    [MUTATION] = {"mutation",
                  "RATE",
                  "Chance that a child's bit flips (0.05)",
                  {.low = 0, .high = 0.5, .whole = false}},
    [EVALUATIONS] = {"evaluations",
                     "N",
                     "Vectors bred for a decision (100)",
                     {.low = 1, .high = 50000, .whole = true}},
};

void policy_options_clear(policy_options *self)
{
    for (int i = 0; i < POLICY_OPTION_COUNT; i++)
        g_clear_pointer(&self->typed[i], g_free);
}

void policy_options_add(policy_options *self, GArray *entries, bool with_name)
{
    for (int i = with_name ? NAME : T_LOW; i < POLICY_OPTION_COUNT; i++) {
        GOptionEntry entry = {.long_name = options[i].name,
                              .arg = G_OPTION_ARG_STRING,
                              .arg_data = &self->typed[i],
                              .description = options[i].help,
                              .arg_description = options[i].placeholder};
        g_array_append_val(entries, entry);
    }
}

static const char *kind_name(size_t index)
{
    return (const char *[]){[POLICY_ADAPTIVE] = "adaptive", [POLICY_PAPER] = "paper", NULL}[index];
}

bool policy_options_read(const policy_options *self, policy *chosen, GError **error)
{
    policy usual = POLICY_DEFAULT;
    size_t kind = usual.kind;
    double values[POLICY_OPTION_COUNT] = {
        [T_LOW] = usual.t_low_s,          [T_UP] = usual.t_up_s,
        [POPULATION] = usual.population,  [CROSSOVER] = usual.crossover_rate,
        [MUTATION] = usual.mutation_rate, [EVALUATIONS] = usual.evaluations};
    if (self->typed[NAME] && !argument_choice("policy", self->typed[NAME], kind_name, &kind, error))
        return false;
    for (int i = T_LOW; i < POLICY_OPTION_COUNT; i++)
        if (self->typed[i] &&
            !argument_number(options[i].name, self->typed[i], options[i].limits, &values[i], error))
            return false;
    if (self->typed[T_UP] && values[T_LOW] >= values[T_UP])
        return fail(error, "--t-low must be less than --t-up");
    *chosen = (policy){.kind = (policy_kind)kind,
                       .t_low_s = values[T_LOW],
                       .t_up_s = values[T_UP],
                       .population = (uint32_t)values[POPULATION],
                       .crossover_rate = values[CROSSOVER],
                       .mutation_rate = values[MUTATION],
                       .evaluations = (uint32_t)values[EVALUATIONS]};
    return true;
}
