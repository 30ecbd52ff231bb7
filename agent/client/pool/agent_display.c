#include "client/pool/agent_display.h"

int agents_by_name(const void *left, const void *right)
{
    return strverscmp((*(AgentStatus *const *)left)->member->name,
                      (*(AgentStatus *const *)right)->member->name);
}

const char *agent_condition(const AgentStatus *agent)
{
    if (!agent->with_load)
        return agent->member->health == HEALTH__DEAD ? "down" : "silent";
    return agent->member->away ? "away" : agent->level;
}

uint32_t agent_slots(const AgentStatus *agent)
{
    const Member *member = agent->member;
    return member->away ? 0 : member->capacity->cpus - member->withheld;
}

uint64_t agent_moved(const AgentStatus *giver, const char *to)
{
    uint64_t tasks = 0;
    for (size_t i = 0; i < giver->n_moves; i++)
        if (!to || g_str_equal(giver->moves[i]->to, to))
            tasks += giver->moves[i]->tasks + giver->moves[i]->passed_on;
    return tasks;
}
