#include "daemon/calls/overview.h"

#include "common/clock.h"
#include "daemon/calls/describe_decision.h"
#include "daemon/calls/describe_job.h"

/* insight.proto states these three. */
#define MOST_STEPS 512
#define ACTIVE_JOBS 40
#define PAST_JOBS 10

struct overview {
    GPtrArray *owned; /* messages, into which `jobs` and `trends` point */
    GPtrArray *jobs;
    GPtrArray *trends;
    Insight insight;
};

static void add_trend(overview *self, agent_id agent, const load_history *history,
                      const Inspect *asked)
{
    g_autoptr(GArray) steps =
        load_history_steps(history, clock_now_us(), asked->step_us, MIN(asked->steps, MOST_STEPS));
    float vql_s[MOST_STEPS];
    uint8_t levels[MOST_STEPS];
    for (guint i = 0; i < steps->len; i++) {
        vql_s[i] = g_array_index(steps, load_sample, i).vql_s;
        levels[i] =
            (uint8_t)describe_level(load_sample_level(&g_array_index(steps, load_sample, i)));
    }
    LoadTrend trend = LOAD_TREND__INIT;
    trend.agent = agent;
    trend.vql_s = vql_s;
    trend.n_vql_s = steps->len;
    trend.levels = (ProtobufCBinaryData){.len = steps->len, .data = levels};
    LoadTrend *copy = wire_copy(&trend);
    g_ptr_array_add(self->owned, copy);
    g_ptr_array_add(self->trends, copy);
}

static void add_job(overview *self, const node *node, const replica *copy, const job *job)
{
    JobStatus *status = describe_job(node, copy, job);
    status->n_shares = 0;
    g_ptr_array_add(self->owned, status);
    g_ptr_array_add(self->jobs, status);
}

static int running_then_oldest(const void *left, const void *right)
{
    const job *first = *(job *const *)left, *second = *(job *const *)right;
    if (!first->out != !second->out)
        return first->out ? -1 : 1;
    return (first->state.born > second->state.born) - (first->state.born < second->state.born);
}

static void add_active_jobs(overview *self, const node *node, const replica *copy)
{
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    FOR_EACH_VALUE (job, each, job_table_active(copy->job_table))
        if (job_exists(each) && !job_is_over(each))
            g_ptr_array_add(active, each);
    g_ptr_array_sort(active, running_then_oldest);
    for (guint i = 0; i < MIN(active->len, ACTIVE_JOBS); i++)
        add_job(self, node, copy, active->pdata[i]);
    if (copy->home && active->len > ACTIVE_JOBS)
        self->insight.unlisted_jobs += active->len - ACTIVE_JOBS;
}

static void add_past_jobs(overview *self, const node *node, const replica *copy)
{
    const GPtrArray *all = job_table_jobs(copy->job_table);
    for (guint i = all->len, added = 0; i-- > 0 && added < PAST_JOBS;) {
        if (job_exists(all->pdata[i]) && job_is_over(all->pdata[i])) {
            add_job(self, node, copy, all->pdata[i]);
            added++;
        }
    }
}

overview *overview_new(const node *node, const load_history *history, const Inspect *asked)
{
    overview *self = g_new(overview, 1);
    *self = (overview){.owned = g_ptr_array_new_with_free_func(wire_free),
                       .jobs = g_ptr_array_new(),
                       .trends = g_ptr_array_new(),
                       .insight = INSIGHT__INIT};
    if (asked->steps && asked->step_us)
        add_trend(self, members_self(node_members(node))->id, history, asked);
    const GPtrArray *replicas = logs_all(node_logs(node));
    for (guint i = 0; asked->with_jobs && i < replicas->len; i++) {
        const replica *copy = replicas->pdata[i];
        if (!copy->home && members_home_of(node_members(node), copy->log))
            continue;
        add_active_jobs(self, node, copy);
        add_past_jobs(self, node, copy);
    }
    return self;
}

void overview_destroy(overview *self)
{
    if (!self)
        return;
    g_ptr_array_unref(self->owned);
    g_ptr_array_unref(self->jobs);
    g_ptr_array_unref(self->trends);
    g_free(self);
}

void overview_add(overview *self, Answer *answer)
{
    g_ptr_array_add(self->owned, answer);
    if (answer->detail_case != ANSWER__DETAIL_INSPECTION)
        return;
    const InspectAnswer *peer = answer->inspection;
    for (size_t i = 0; i < peer->n_jobs; i++)
        g_ptr_array_add(self->jobs, peer->jobs[i]);
    for (size_t i = 0; i < peer->insight->n_trends; i++)
        g_ptr_array_add(self->trends, peer->insight->trends[i]);
    self->insight.unlisted_jobs += peer->insight->unlisted_jobs;
}

InspectAnswer overview_show(overview *self)
{
    self->insight.trends = (LoadTrend **)self->trends->pdata;
    self->insight.n_trends = self->trends->len;
    InspectAnswer inspection = INSPECT_ANSWER__INIT;
    inspection.jobs = (JobStatus **)self->jobs->pdata;
    inspection.n_jobs = self->jobs->len;
    inspection.insight = &self->insight;
    return inspection;
}
