#include "client/request/agent_names.h"

#include "common/clock.h"
#include "core/base/agent_name.h"
#include "core/base/printable.h"

/* How long word of an agent that has just joined may take to get here. */
#define GOSSIP_US SECOND
#define POLL_US (50 * MS)

static const char *find_unknown(const Answer *roll, const Plan *plan)
{
    for (size_t named = 0; named < plan->n_on; named++) {
        bool known = false;
        for (size_t i = 0; i < roll->n_agents && !known; i++)
            known = agent_is_called(roll->agents[i]->member, plan->on[named]);
        if (!known)
            return plan->on[named];
    }
    return NULL;
}

bool agent_names_check(client *agent, const Plan *plan, GError **error)
{
    for (int64_t until_us = clock_now_us() + GOSSIP_US; plan->n_on; g_usleep(POLL_US)) {
        wire_auto Answer *roll = client_roll(agent, false, error);
        const char *unknown = roll ? find_unknown(roll, plan) : NULL;
        if (!unknown)
            return roll;
        g_autofree char *shown = text_printable(unknown, strlen(unknown));
        if (clock_now_us() >= until_us)
            return fail_with(error, SHOAL_INVALID,
                             "--on: no agent has the name or label \"%s\"; see 'shoal peers'",
                             shown);
    }
    return true;
}
