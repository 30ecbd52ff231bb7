#include "client/request/agent_names.h"

#include "common/clock.h"
#include "core/base/agent_name.h"
#include "core/base/printable.h"

/* How long word of an agent that has just joined may take to get here. */
#define GOSSIP_US SECOND
#define POLL_US (50 * MS)

static const char *find_unknown(const Answer *agent_list, const JobSpec *spec)
{
    for (size_t named = 0; named < spec->n_on; named++) {
        bool known = false;
        for (size_t i = 0; i < agent_list->n_agents && !known; i++)
            known = agent_is_called(agent_list->agents[i]->member, spec->on[named]);
        if (!known)
            return spec->on[named];
    }
    return NULL;
}

bool agent_names_check(client *agent, const JobSpec *spec, GError **error)
{
    for (int64_t until_us = clock_now_us() + GOSSIP_US; spec->n_on; g_usleep(POLL_US)) {
        wire_auto Answer *agent_list = client_list_agents(agent, false, error);
        const char *unknown = agent_list ? find_unknown(agent_list, spec) : NULL;
        if (!unknown)
            return agent_list;
        g_autofree char *shown = text_printable(unknown, strlen(unknown));
        if (clock_now_us() >= until_us)
            return fail_with(error, SHOAL_INVALID,
                             "--on: no agent has the name or label \"%s\"; see 'shoal peers'",
                             shown);
    }
    return true;
}
