#include "sim/faults/simulated_users.h"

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
    JobSpec spec;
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
    JobCommand *order; /* the one being asked for, which is repeated as it is */
    uint64_t call;
    int64_t due_us;
} user_action;

struct users {
    ground_truth *facts;
    world *world;
    rng *random;
    uint64_t calls;
    user_action user_actions[MAX_JOBS];
    size_t count;
};

static uint32_t sometimes(rng *random, double chance, uint32_t most)
{
    return rng_chance(random, chance) ? 1 + rng_below(random, most) : 0;
}

static JobSpec draw_spec(rng *random, job_key key, uint32_t total)
{
    JobSpec spec = JOB_SPEC__INIT;
    spec.kind = key;
    spec.total = total;
    spec.width = 1;
    spec.once = rng_chance(random, 0.25);
    spec.attempts = sometimes(random, 0.3, 3);
    spec.max_running = sometimes(random, 0.1, 3);
    spec.per_agent = sometimes(random, 0.1, 2);
    spec.priority = (int32_t)sometimes(random, 0.1, 2);
    spec.halt_failures = sometimes(random, 0.1, 2);
    spec.halt_now = rng_chance(random, 0.5);
    spec.has_input_list = rng_chance(random, 0.35);
    return spec;
}

static script draw_job_commands(rng *random)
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
static user_action draw_user_action(rng *random, job_key key, int64_t period_us)
{
    bool brief = rng_chance(random, 0.4);
    uint32_t total = 1 + rng_below(random, brief ? MOST_TASKS : 5);
    return (user_action){.key = key,
                         .spec = draw_spec(random, key, total),
                         .task_us = brief ? (1 + rng_below(random, 60)) * MS
                                          : 1 + rng_below(random, (uint32_t)period_us / 2),
                         .failing = rng_chance(random, 0.35) ? 0.3 : 0,
                         .wordy = rng_chance(random, 0.35) ? 0.4 : 0,
                         .part_rows = rng_chance(random, 0.3) ? 1 + total / 3 : total,
                         .orders = draw_job_commands(random),
                         .due_us = rng_below(random, (uint32_t)period_us >> (key == 1 ? 3 : 0))};
}

static void take_sample(user_action *job)
{
    static uint32_t second_task[] = {2, 1, 0, 0};
    job->spec.sample = second_task;
    job->spec.n_sample = G_N_ELEMENTS(second_task);
    job->orders = (script){.count = 1, .at = {ACTION__RESUME}};
}

users *users_new(ground_truth *facts, rng *random, int64_t period_us)
{
    users *self = g_new(users, 1);
    *self = (users){.facts = facts,
                    .world = facts->journal->world,
                    .random = random,
                    .count = 1 + sometimes(random, 0.6, MAX_JOBS - 1)};
    for (user_action *job = self->user_actions; job < self->user_actions + self->count; job++) {
        *job = draw_user_action(random, (job_key)(job - self->user_actions) + 1, period_us);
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
        wire_free(self->user_actions[i].order);
    g_free(self);
}

int64_t users_due_us(const users *self)
{
    int64_t due_us = NEVER;
    for (size_t i = 0; i < self->count; i++)
        due_us = MIN(due_us, self->user_actions[i].due_us);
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

static uint32_t next_part_rows(const user_action *job)
{
    return MIN(job->part_rows, job->spec.total - job->rows);
}

static void submit_part(users *self, user_action *job, machine *at)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    for (uint32_t i = 1; i <= next_part_rows(job); i++) {
        g_autofree char *value = ground_truth_value(job->key, job->rows + i);
        g_string_append_len(rows, value, (gssize)strlen(value) + 1);
    }
    const user_action *first = &self->user_actions[0];
    JobRef earlier = JOB_REF__INIT;
    earlier.log = first->log;
    earlier.job = first->key;
    JobSpec spec = job->spec;
    spec.after = (JobRef *[]){&earlier};
    spec.n_after = job->key == 2 && first->sealed;
    Submit part = SUBMIT__INIT;
    part.job = job->key;
    part.spec = job->rows ? NULL : &spec;
    part.command_spec = wire_view_text(job->rows ? "" : "simulated");
    part.first = job->rows + 1;
    part.count = next_part_rows(job);
    part.rows = (ProtobufCBinaryData){.len = rows->len, .data = (uint8_t *)rows->str};
    content_id own[MOST_TASKS];
    for (uint32_t i = 0; i < part.count; i++)
        own[i] = ground_truth_input(job->key, part.first + i);
    if (spec.has_input_list)
        world_add_inputs(self->world, at, job->call, job->log, part,
                         ground_truth_input(job->key, 0), own);
    else
        world_record(self->world, at, job->call, job->log, &part);
}

/* The machine that had the inputs may be gone, and a user would then submit them again. */
static void seal(users *self, user_action *job, machine *at)
{
    for (uint32_t task = 0; task <= job->spec.total; task++)
        world_offer(self->world, at, job->key, ground_truth_input(job->key, task));
    const replica *copy = logs_find(node_logs(at->node), job->log);
    const manifest *listed = manifests_find(job_table_manifests(copy->job_table), job->key);
    if (!listed || world_keepers_have_inputs(self->world, at, job->log, job->key))
        world_seal(self->world, at, job->call, job->log, job->key, job->spec.total);
    else
        job->due_us = world_now_us(self->world) + AGAIN_US;
}

/* NULL if the order has to wait for the job to end. */
static JobCommand *compose_job_command(const user_action *wish, const machine *at)
{
    const job *shown =
        job_table_find(logs_find(node_logs(at->node), wish->log)->job_table, wish->key);
    Action action = wish->orders.at[wish->ordered];
    if (!shown || admit_job_command(shown, action) != ADMITTED)
        return NULL;
    if (action == ACTION__RETRY && !job_is_over(shown))
        return NULL;
    if (action == ACTION__REMOVE && wish->ages_out && !retention_removes(shown, NEVER))
        return NULL;
    return world_compose_job_command(at, wish->log, shown, action);
}

/* Now and then the agent's disk is full. */
static bool is_admitted(users *self, const user_action *wish, const machine *at)
{
    disk_space disk = {.free_bytes = rng_chance(self->random, 0.05) ? 0 : MIB, .limit_bytes = MIB};
    wire_auto JobSpec *spec = wire_copy(&wish->spec);
    if (!wish->log)
        return admit_job(spec, node_members(at->node), disk) == ADMITTED;
    Submit part = SUBMIT__INIT;
    part.first = wish->rows + 1;
    part.count = next_part_rows(wish);
    const replica *copy = logs_find(node_logs(at->node), wish->log);
    return admit_part(job_table_find(copy->job_table, wish->key), &part, disk) == ADMITTED;
}

static void act(users *self, user_action *job)
{
    machine *at = choose_agent(self, job->log);
    bool submitted = job->sealed;
    if (at && submitted && !job->order)
        job->order = compose_job_command(job, at);
    bool ready = at && (submitted ? job->order != NULL : is_admitted(self, job, at));
    job->due_us = world_now_us(self->world) + (ready ? PATIENCE_US : AGAIN_US);
    if (!ready)
        return;
    job->call = ++self->calls;
    if (!job->log && job->makes_files)
        job->spec.submitter = choose_agent(self, 0)->identity->id;
    if (!job->log)
        world_step(self->world, at, &(event){.kind = EVENT_OPEN, .call = job->call});
    else if (job->rows < job->spec.total)
        submit_part(self, job, at);
    else if (!submitted)
        seal(self, job, at);
    else
        world_job_command(self->world, at, job->call, job->log, job->order);
}

void users_act(users *self)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->user_actions[i].due_us <= world_now_us(self->world))
            act(self, &self->user_actions[i]);
}

static void advance(users *self, user_action *job, log_id log)
{
    if (!job->log) {
        job->log = log;
    } else if (job->rows < job->spec.total) {
        job->rows += next_part_rows(job);
        ground_truth_on_acknowledged(self->facts, job->key, job->rows);
        job->sealed = job->rows == job->spec.total && !job->spec.has_input_list;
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
    for (user_action *job = self->user_actions; job < self->user_actions + self->count; job++) {
        if (job->call == reply->call && reply->done)
            advance(self, job, reply->log);
        else if (job->call == reply->call)
            job->due_us = world_now_us(self->world) + AGAIN_US;
    }
}

void users_on_start(users *self, sim_attempt *attempt)
{
    const user_action *job = &self->user_actions[attempt->job - 1];
    /* Now and then a short task is slow, and those held behind it are passed on. */
    bool straggles = job->task_us < 100 * MS && rng_chance(self->random, 0.05);
    attempt->ends_us =
        attempt->started_us +
        (straggles ? SECOND : (int64_t)((double)job->task_us * rng_between(self->random, 0.5, 1)));
    attempt->status = rng_chance(self->random, job->failing);
    attempt->makes_files = job->makes_files && rng_chance(self->random, 0.7);
    attempt->long_output = rng_chance(self->random, job->wordy);
}
