#include "cli/history/portrait.h"

#include "cli/history/marks.h"
#include "cli/history/past.h"
#include "client/follow/outcome.h"
#include "client/pool/jobs.h"
#include "draw/report/html.h"
#include "draw/report/page.h"
#include "draw/text.h"

#include <math.h>

#define NOTABLE_SKEW_US SECOND
#define MOST_NAMED 5

typedef struct {
    client *agent;
    const JobStatus *job;
    census *census;
    const past *past;
    period span;
    crew crew;
    chronicle *told;
    GError **error;
} sitting;

static Answer *ask_account(const sitting *self, uint32_t task, uint32_t attempt, GError **error)
{
    Recall recall = RECALL__INIT;
    recall.job = self->job->ref->job;
    recall.account = true;
    recall.task = task;
    recall.attempt = attempt;
    return client_ask(self->agent, (target){.log = self->job->ref->log}, &recall, USUAL_PATIENCE_US,
                      error);
}

static void tell(void *data, const stint *listed, char **command, char **ending)
{
    const sitting *self = data;
    wire_auto Answer *answer =
        *self->error ? NULL : ask_account(self, listed->task, listed->attempt, self->error);
    if (!answer)
        return;
    const Result *result = answer->history->account->result;
    *command = wire_text(answer->history->account->command);
    if (!result->attempt || listed->fate == FATE_SUCCEEDED || listed->fate == FATE_CANCELLED)
        return;
    g_autofree char *cause = listed->fate == FATE_LOST && !result->reason[0]
                                 ? g_strdup("its lease ran out, or its warden died")
                                 : outcome_cause(result);
    g_autofree char *words = outcome_last_words(result);
    *ending = g_strconcat(cause, *words ? ": " : "", words, NULL);
}

static uint32_t tasks_at_once(const Plan *plan, const citizen *agent)
{
    uint32_t most = agent->slots / MAX(plan->needs->cpus, 1);
    most = agent->slots ? MAX(most, 1) : 0;
    return plan->per_agent ? MIN(most, plan->per_agent) : most;
}

/* A home that can run none of its job still gives it out, and so gets a lane with no slots. */
static uint32_t place_of(sitting *self, uint32_t agent)
{
    if (agent != NO_AGENT && self->crew.places[agent] == NO_AGENT) {
        self->crew.places[agent] = self->crew.count++;
        chronicle_add_agent(self->told, census_at(self->census, agent)->name, 0, 0);
    }
    return agent == NO_AGENT ? NO_AGENT : self->crew.places[agent];
}

static void add_deed(void *data, const deed *done)
{
    sitting *self = data;
    double run_s = seconds_of(done->run_us);
    chronicle_add_stint(
        self->told, &(stint){.task = done->task,
                             .attempt = done->attempt,
                             .agent = place_of(self, done->agent),
                             .giver = place_of(self, done->giver),
                             .fate = done->fate,
                             .superseded = done->superseded,
                             .start_s = seconds_of(done->started_at_us - self->span.first_at_us),
                             .run_s = run_s,
                             .size_s = run_s * self->crew.speeds[done->agent]});
}

/* False if the agent does not remember the whole of the job's time. */
static bool add_loads(const sitting *self, const citizen *from)
{
    Inspect inspect = INSPECT__INIT;
    inspect.with_samples = true;
    inspect.since_at_us = MAX(self->span.first_at_us + from->ahead_us, 1);
    inspect.until_at_us = MAX(self->span.last_at_us + from->ahead_us, 1);
    wire_auto Answer *answer =
        from->answered ? client_ask(self->agent, (target){.agent = from->id}, &inspect, 0, NULL)
                       : NULL;
    const Insight *seen = answer ? answer->insight : NULL;
    for (size_t i = 0; seen && i < seen->n_samples; i++) {
        int64_t until_at_us =
            i + 1 < seen->n_samples ? seen->samples[i + 1]->at_us : seen->until_at_us;
        chronicle_add_load(self->told, self->crew.places[from->index],
                           seconds_of(seen->samples[i]->at_us - inspect.since_at_us),
                           seconds_of(until_at_us - inspect.since_at_us), seen->samples[i]->vql_s);
    }
    return seen && seen->n_samples && seen->samples[0]->at_us <= inspect.since_at_us + MS;
}

static void add_all_loads(const sitting *self)
{
    g_autoptr(GString) names = g_string_new(NULL);
    uint32_t missing = 0;
    for (uint32_t i = 0; i < census_count(self->census); i++) {
        const citizen *each = census_at(self->census, i);
        if (self->crew.places[i] != NO_AGENT && !add_loads(self, each) && ++missing <= MOST_NAMED)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", each->name);
    }
    if (missing > MOST_NAMED)
        g_string_append_printf(names, " and %u more", missing - MOST_NAMED);
    if (missing < self->crew.count)
        chronicle_remark(self->told, ON_LOADS, "Other jobs' tasks count too.");
    if (missing)
        chronicle_remark(self->told, ON_LOADS,
                         "Only an agent that is up knows its past load, and only since it last "
                         "started, so some is missing for %s.",
                         names->str);
}

static bool add_marks(sitting *self, const GArray *marks, GError **error)
{
    double zero_at_s = seconds_of(self->span.first_at_us);
    for (guint i = 0; i < marks->len; i++) {
        const mark *each = &g_array_index(marks, mark, i);
        uint32_t known = census_count(self->census);
        uint32_t agent = each->agent ? census_named(self->census, each->agent)->index : NO_AGENT;
        if (each->agent && agent == known) {
            g_autofree char *shown = text_printable(each->agent, strlen(each->agent));
            return fail(error, "a fault is on \"%s\", but the pool has no such agent", shown);
        }
        chronicle_add_fault(self->told, place_of(self, agent), each->from_at_s - zero_at_s,
                            each->to_at_s - zero_at_s, each->what);
    }
    return true;
}

static void remark_on_clocks(const sitting *self)
{
    const GArray *parts = past_parts(self->past);
    for (guint i = 0, named = 0; i < parts->len && named < MOST_NAMED; i++) {
        const part *each = &g_array_index(parts, part, i);
        if (!each->guessed && llabs(each->ahead_us) < NOTABLE_SKEW_US)
            continue;
        named++;
        g_autofree char *error = text_duration(fabs(seconds_of(each->ahead_us)));
        chronicle_remark(self->told, ON_TIMELINE,
                         each->guessed ? "The clock of %s was about %s %s, so its tasks are drawn "
                                         "as if they began with the rest."
                                       : "The clock of %s is %s %s, which is allowed for.",
                         each->agent->name, error, each->ahead_us > 0 ? "fast" : "slow");
    }
}

static void add_count(GString *counts, uint32_t count, const char *word)
{
    g_autofree char *number = html_count(count);
    if (count)
        g_string_append_printf(counts, "%s%s %s", counts->len ? ", " : "", number, word);
}

static void remark_on_state(const sitting *self)
{
    const JobStatus *job = self->job;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(job->plan->submitted_at_us / SECOND);
    g_autofree char *date = time ? g_date_time_format(time, "%F at %R UTC") : g_strdup("?");
    g_autoptr(GString) counts = g_string_new(NULL);
    add_count(counts, job->succeeded, "succeeded");
    add_count(counts, job->failed, "failed");
    add_count(counts, job->cancelled, "cancelled");
    add_count(counts, job->running, "running");
    add_count(counts, job->waiting, "waiting");
    chronicle_remark(self->told, ON_WHOLE, "Submitted on %s. Its tasks: %s.", date, counts->str);
    if (!job_status_is_over(job))
        chronicle_remark(self->told, ON_WHOLE, "It is still %s, and only what has ended is shown.",
                         job_status_phase(job));
    chronicle_remark(self->told, ON_BOUND,
                     "Speeds are estimated from these run times and from each agent's measure of "
                     "itself. The bound supposes that the job had these agents to itself.");
}

static chronicle *begin(const sitting *self, const Account *account)
{
    const JobStatus *job = self->job;
    g_autofree char *command = wire_text(account->command);
    g_autofree char *title = job->plan->name[0]
                                 ? g_strdup_printf("%s (job %s)", job->plan->name, job->ref->id)
                                 : g_strdup_printf("Job %s", job->ref->id);
    chronicle *told = chronicle_new(title, command, "the first task started");
    for (uint32_t i = 0; i < census_count(self->census); i++)
        if (self->crew.places[i] != NO_AGENT)
            chronicle_add_agent(told, census_at(self->census, i)->name,
                                tasks_at_once(job->plan, census_at(self->census, i)),
                                self->crew.speeds[i]);
    return told;
}

char *portrait_of_job(client *agent, const JobStatus *job, const GArray *marks, const char *path,
                      GError **error)
{
    g_autoptr(census) agents = census_take(agent, error);
    g_autoptr(past) deeds = agents ? past_new(agent, agents, error) : NULL;
    sitting self = {agent, job, agents, .past = deeds, .error = error};
    wire_auto Answer *described = deeds ? ask_account(&self, 0, 0, error) : NULL;
    if (!described || !past_recall(deeds, job, error))
        return NULL;
    self.span = past_period(deeds, 0);
    self.crew = past_crew(deeds, job);
    g_autoptr(chronicle) told = self.told = begin(&self, described->history->account);
    bool complete = past_visit(deeds, 0, add_deed, &self, error) && add_marks(&self, marks, error);
    if (complete) {
        add_all_loads(&self);
        remark_on_state(&self);
        remark_on_clocks(&self);
        chronicle_set_teller(told, tell, &self);
    }
    char *page = complete ? page_for_file(told, path) : NULL;
    crew_clear(&self.crew);
    if (*error)
        g_clear_pointer(&page, g_free);
    return page;
}
