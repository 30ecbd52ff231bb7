#include "sim/faults/users.h"

#include "core/decisions/admission.h"
#include "core/decisions/retention.h"

#define PATIENCE_US SECOND
#define AGAIN_US (100 * MS)
#define MOST_TASKS 24

typedef struct {
    size_t count;
    Action at[3];
} script;

/* One job, and how far its user has got with it. */
typedef struct {
    job_key key;
    Plan plan;
    int64_t task_us;
    double failing; /* the chances, for each attempt */
    double wordy;
    uint32_t part_rows;
    script orders;
    bool makes_files;
    bool ages_out; /* it is removed as retention would, and not by hand */

    log_id log;
    uint32_t rows; /* acknowledged */
    bool sealed;   /* or it needs no seal */
    size_t ordered;
    Order *order; /* the one being asked for, which is repeated as it is */
    uint64_t call;
    int64_t due_us;
} errand;

struct users {
    facts *facts;
    world *world;
    rng *random;
    uint64_t calls;
    errand errands[MAX_JOBS];
    size_t count;
};

static uint32_t sometimes(rng *random, double chance, uint32_t most)
{
    return rng_chance(random, chance) ? 1 + rng_below(random, most) : 0;
}

static Plan draw_plan(rng *random, job_key key, uint32_t total)
{
    Plan plan = PLAN__INIT;
    plan.kind = key;
    plan.total = total;
    plan.width = 1;
    plan.once = rng_chance(random, 0.25);
    plan.attempts = sometimes(random, 0.3, 3);
    plan.max_running = sometimes(random, 0.1, 3);
    plan.per_agent = sometimes(random, 0.1, 2);
    plan.priority = (int32_t)sometimes(random, 0.1, 2);
    plan.halt_failures = sometimes(random, 0.1, 2);
    plan.halt_now = rng_chance(random, 0.5);
    plan.consigned = rng_chance(random, 0.35);
    return plan;
}

static script draw_orders(rng *random)
{
    static const script scripts[] = {
        {1, {ACTION__CANCEL}},
        {1, {ACTION__RETRY}},
        {1, {ACTION__REMOVE}},
        {2, {ACTION__PAUSE, ACTION__RESUME}},
        {2, {ACTION__CANCEL, ACTION__RETRY}},
        {2, {ACTION__CANCEL, ACTION__REMOVE}},
        {3, {ACTION__RETRY, ACTION__RETRY, ACTION__REMOVE}},
    };
    return rng_chance(random, 0.5) ? scripts[rng_below(random, G_N_ELEMENTS(scripts))]
                                   : (script){0};
}

/* Many short tasks, which are taken ahead, or a few long ones, which faults catch running. */
static errand draw_errand(rng *random, job_key key, int64_t period_us)
{
    bool brief = rng_chance(random, 0.4);
    uint32_t total = 1 + rng_below(random, brief ? MOST_TASKS : 5);
    return (errand){.key = key,
                    .plan = draw_plan(random, key, total),
                    .task_us = brief ? (1 + rng_below(random, 60)) * MS
                                     : 1 + rng_below(random, (uint32_t)period_us / 2),
                    .failing = rng_chance(random, 0.35) ? 0.3 : 0,
                    .wordy = rng_chance(random, 0.35) ? 0.4 : 0,
                    .part_rows = rng_chance(random, 0.3) ? 1 + total / 3 : total,
                    .orders = draw_orders(random),
                    .due_us = rng_below(random, (uint32_t)period_us >> (key == 1 ? 3 : 0))};
}

static void take_sample(errand *job)
{
    static uint32_t second_task[] = {2, 1, 0, 0};
    job->plan.sample = second_task;
    job->plan.n_sample = G_N_ELEMENTS(second_task);
    job->orders = (script){.count = 1, .at = {ACTION__RESUME}};
}

users *users_new(facts *facts, rng *random, int64_t period_us)
{
    users *self = g_new(users, 1);
    *self = (users){.facts = facts,
                    .world = facts->journal->world,
                    .random = random,
                    .count = 1 + sometimes(random, 0.6, MAX_JOBS - 1)};
    for (errand *job = self->errands; job < self->errands + self->count; job++) {
        *job = draw_errand(random, (job_key)(job - self->errands) + 1, period_us);
        if (!job->orders.count && rng_chance(random, 0.3))
            take_sample(job);
        job->makes_files = rng_chance(random, 0.4);
        job->ages_out = rng_chance(random, 0.5);
    }
    return self;
}

void users_destroy(users *self)
{
    for (size_t i = 0; self && i < self->count; i++)
        wire_free(self->errands[i].order);
    g_free(self);
}

int64_t users_due_us(const users *self)
{
    int64_t due_us = NEVER;
    for (size_t i = 0; i < self->count; i++)
        due_us = MIN(due_us, self->errands[i].due_us);
    return due_us;
}

/* Any agent that can listen and, unless `log` is 0, believes that it is the home. */
static machine *choose_agent(users *self, log_id log)
{
    machine *chosen = NULL;
    uint32_t seen = 0;
    FOR_EACH_RUNNING (each, self->world)
        if (!each->paused && (!log || logs_home(node_logs(each->node), log)) &&
            rng_below(self->random, ++seen) == 0)
            chosen = each;
    return chosen;
}

static uint32_t next_part_rows(const errand *job)
{
    return MIN(job->part_rows, job->plan.total - job->rows);
}

static void submit_part(users *self, errand *job, machine *at)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    for (uint32_t i = 1; i <= next_part_rows(job); i++) {
        g_autofree char *value = facts_value(job->key, job->rows + i);
        g_string_append_len(rows, value, (gssize)strlen(value) + 1);
    }
    const errand *first = &self->errands[0];
    JobRef earlier = JOB_REF__INIT;
    earlier.log = first->log;
    earlier.job = first->key;
    Plan plan = job->plan;
    plan.after = (JobRef *[]){&earlier};
    plan.n_after = job->key == 2 && first->sealed;
    Submit part = SUBMIT__INIT;
    part.job = job->key;
    part.plan = job->rows ? NULL : &plan;
    part.recipe = wire_view_text(job->rows ? "" : "simulated");
    part.first = job->rows + 1;
    part.count = next_part_rows(job);
    part.rows = (ProtobufCBinaryData){.len = rows->len, .data = (uint8_t *)rows->str};
    parcel own[MOST_TASKS];
    for (uint32_t i = 0; i < part.count; i++)
        own[i] = facts_input(job->key, part.first + i);
    if (plan.consigned)
        world_consign(self->world, at, job->call, job->log, part, facts_input(job->key, 0), own);
    else
        world_record(self->world, at, job->call, job->log, &part);
}

/* The machine that had the inputs may be gone, and a user would then submit them again. */
static void seal(users *self, errand *job, machine *at)
{
    for (uint32_t task = 0; task <= job->plan.total; task++)
        world_offer(self->world, at, job->key, facts_input(job->key, task));
    const replica *copy = logs_find(node_logs(at->node), job->log);
    const manifest *listed = manifests_find(ledger_manifests(copy->ledger), job->key);
    if (!listed || world_has_custody(self->world, at, job->log, job->key))
        world_seal(self->world, at, job->call, job->log, job->key, job->plan.total);
    else
        job->due_us = world_now_us(self->world) + AGAIN_US;
}

/* NULL if the order has to wait for the job to end. */
static Order *compose_order(const errand *wish, const machine *at)
{
    const job *shown = ledger_find(logs_find(node_logs(at->node), wish->log)->ledger, wish->key);
    Action action = wish->orders.at[wish->ordered];
    if (!shown || admit_order(shown, action) != ADMITTED)
        return NULL;
    if (action == ACTION__RETRY && !job_is_over(shown))
        return NULL;
    if (action == ACTION__REMOVE && wish->ages_out && !retention_removes(shown, NEVER))
        return NULL;
    return world_compose_order(at, wish->log, shown, action);
}

/* Now and then the agent's disk is full. */
static bool is_admitted(users *self, const errand *wish, const machine *at)
{
    disk_space disk = {.free_bytes = rng_chance(self->random, 0.05) ? 0 : MIB, .limit_bytes = MIB};
    wire_auto Plan *plan = wire_copy(&wish->plan);
    if (!wish->log)
        return admit_job(plan, node_members(at->node), disk) == ADMITTED;
    Submit part = SUBMIT__INIT;
    part.first = wish->rows + 1;
    part.count = next_part_rows(wish);
    const replica *copy = logs_find(node_logs(at->node), wish->log);
    return admit_part(ledger_find(copy->ledger, wish->key), &part, disk) == ADMITTED;
}

static void act(users *self, errand *job)
{
    machine *at = choose_agent(self, job->log);
    bool submitted = job->sealed;
    if (at && submitted && !job->order)
        job->order = compose_order(job, at);
    bool ready = at && (submitted ? job->order != NULL : is_admitted(self, job, at));
    job->due_us = world_now_us(self->world) + (ready ? PATIENCE_US : AGAIN_US);
    if (!ready)
        return;
    job->call = ++self->calls;
    if (!job->log && job->makes_files)
        job->plan.submitter = choose_agent(self, 0)->identity->id;
    if (!job->log)
        world_step(self->world, at, &(event){.kind = EVENT_OPEN, .call = job->call});
    else if (job->rows < job->plan.total)
        submit_part(self, job, at);
    else if (!submitted)
        seal(self, job, at);
    else
        world_order(self->world, at, job->call, job->log, job->order);
}

void users_act(users *self)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->errands[i].due_us <= world_now_us(self->world))
            act(self, &self->errands[i]);
}

static void advance(users *self, errand *job, log_id log)
{
    if (!job->log) {
        job->log = log;
    } else if (job->rows < job->plan.total) {
        job->rows += next_part_rows(job);
        facts_on_acknowledged(self->facts, job->key, job->rows);
        job->sealed = job->rows == job->plan.total && !job->plan.consigned;
    } else if (!job->sealed) {
        job->sealed = true;
    } else {
        g_clear_pointer(&job->order, wire_free);
        job->ordered++;
    }
    job->call = 0;
    job->due_us = world_now_us(self->world);
    if (job->sealed)
        job->due_us =
            job->ordered == job->orders.count
                ? NEVER
                : job->due_us + rng_below(self->random, 2 * SECOND >> rng_below(self->random, 6));
}

void users_on_reply(users *self, const reply_effect *reply)
{
    for (errand *job = self->errands; job < self->errands + self->count; job++) {
        if (job->call == reply->call && reply->done)
            advance(self, job, reply->log);
        else if (job->call == reply->call)
            job->due_us = world_now_us(self->world) + AGAIN_US;
    }
}

void users_on_start(users *self, sim_attempt *attempt)
{
    const errand *job = &self->errands[attempt->job - 1];
    /* Now and then a short task is slow, and those held behind it are passed on. */
    bool straggles = job->task_us < 100 * MS && rng_chance(self->random, 0.05);
    attempt->ends_us =
        attempt->started_us +
        (straggles ? SECOND : (int64_t)((double)job->task_us * rng_between(self->random, 0.5, 1)));
    attempt->status = rng_chance(self->random, job->failing);
    attempt->makes_files = job->makes_files && rng_chance(self->random, 0.7);
    attempt->long_output = rng_chance(self->random, job->wordy);
}
