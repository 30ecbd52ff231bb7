#include "core/keeping/job_table/agent_eligibility.h"

#include "core/keeping/job_table/record_rules.h"

/* An agent is shunned after this many failures and no success, if another does better. */
#define SHUN_AFTER 3

#define AWAY "is away"
#define BUSY "is too busy with other work"

const char *job_spec_refusal(const JobSpec *spec, const member *agent)
{
    const Resources *capacity = agent->info->capacity;
    bool named = spec->n_on == 0;
    for (size_t i = 0; i < spec->n_on && !named; i++)
        named = agent_is_called(agent->info, spec->on[i]);
    if (!named)
        return "is not named by --on";
    if (MAX(spec->needs->cpus, 1) > capacity->cpus)
        return "has too few slots";
    if (spec->needs->mem_bytes > capacity->mem_bytes)
        return "has too little memory";
    return spec->needs->gpus > capacity->gpus ? "has too few GPUs" : NULL;
}

static const char *owners_refusal(const JobSpec *spec, const member *agent)
{
    if (agent->info->away)
        return AWAY;
    return spec->needs->cpus > member_offered(agent) ? BUSY : NULL;
}

bool refusal_is_owners(const char *refusal)
{
    return g_str_equal(refusal, AWAY) || g_str_equal(refusal, BUSY);
}

/* The agent mostly succeeds, or is still at work on its first tasks. */
static bool does_better(const job *job, const member *agent)
{
    const RunnerTally *tally = job_tally(job, agent->id);
    if (!member_takes_tasks(agent) || (tally && tally->unfit[0]))
        return false;
    if (tally && (tally->succeeded || tally->failed))
        return tally->succeeded >= 4 * tally->failed;
    return job_out_at(job, agent->id) > 0;
}

const char *job_refusal(const job *job, const member *agent, const members *all)
{
    const RunnerTally *tally = job_tally(job, agent->id);
    if (tally && tally->unfit[0])
        return tally->unfit;
    if (tally && tally->failed >= SHUN_AFTER && !tally->succeeded)
        for (uint32_t i = 0; i < members_count(all); i++)
            if (does_better(job, members_at(all, i)))
                return "failed every task it was given, while others did not";
    if (rules_withhold(job, agent->id))
        return "is running a task under which two agents have died";
    const char *lasting = job_spec_refusal(job->state.spec, agent);
    return lasting ? lasting : owners_refusal(job->state.spec, agent);
}

bool job_has_taker(const job *job, const members *all, const member *besides)
{
    for (uint32_t i = 0; i < members_count(all); i++) {
        const member *agent = members_at(all, i);
        if (agent != besides && member_is_working(agent) && !job_refusal(job, agent, all))
            return true;
    }
    return false;
}

bool job_has_unfit(const job *job)
{
    for (guint i = 0; i < job->tallies->len; i++)
        if (((const RunnerTally *)job->tallies->pdata[i])->unfit[0])
            return true;
    return false;
}

char *job_why_hopeless(const job *job, const members *all)
{
    const member *example = NULL;
    for (uint32_t i = 0; i < members_count(all); i++) {
        const member *agent = members_at(all, i);
        const RunnerTally *tally = job_tally(job, agent->id);
        if (tally && tally->unfit[0])
            example = example ? example : agent;
        else if (tally || (!member_is_dead(agent) && !job_spec_refusal(job->state.spec, agent)))
            /* An agent that has run some of the tasks is worth waiting for, even if it is down. */
            return NULL;
    }
    if (!example)
        return NULL;
    return g_strdup_printf("no agent can run it: %s %s", example->info->name,
                           job_tally(job, example->id)->unfit);
}
