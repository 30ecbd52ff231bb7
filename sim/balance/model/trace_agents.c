#include "sim/balance/model/trace_agents.h"

#include "common/option_values.h"
#include "draw/text_format.h"

static int by_power(const void *left, const void *right)
{
    const swf_agent *a = left, *b = right;
    double difference = a->slots * a->speed - b->slots * b->speed;
    return (difference > 0) - (difference < 0);
}

static swf_agent middling(GArray *agents)
{
    g_autoptr(GArray) sorted = g_array_copy(agents);
    g_array_sort(sorted, by_power);
    return g_array_index(sorted, swf_agent, sorted->len / 2);
}

static void add_like(GArray *all_agents, const swf *trace, swf_agent model)
{
    swf_agent added = model;
    g_snprintf(added.name, sizeof added.name, "%s+%u", model.name,
               all_agents->len - trace->agents->len + 1);
    g_array_append_val(all_agents, added);
}

static bool add_named(GArray *all_agents, const swf *trace, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (guint i = 0; i < trace->agents->len; i++) {
        swf_agent each = g_array_index(trace->agents, swf_agent, i);
        if (g_str_equal(each.name, name)) {
            add_like(all_agents, trace, each);
            return true;
        }
        g_string_append_printf(known, "%s%s", i ? ", " : "", each.name);
    }
    g_autofree char *shown = text_printable(name, strlen(name));
    return fail(error, "the trace has no agent \"%s\" (it has: %s)", shown, known->str);
}

GArray *trace_agents_new(const swf *trace, const char *added, GError **error)
{
    g_autoptr(GArray) all_agents = g_array_copy(trace->agents);
    bool counted = added && !added[strspn(added, "-." G_CSET_DIGITS)];
    double count = 0;
    if (counted &&
        !argument_number("add", added, (argument_limits){.low = 1, .high = 1000, .whole = true},
                         &count, error))
        return NULL;
    for (int i = 0; i < (int)count; i++)
        add_like(all_agents, trace, middling(trace->agents));
    g_auto(GStrv) names = g_strsplit(added && !counted ? added : "", ",", -1);
    for (char **name = names; *name; name++)
        if (!add_named(all_agents, trace, *name, error))
            return NULL;
    return g_steal_pointer(&all_agents);
}
