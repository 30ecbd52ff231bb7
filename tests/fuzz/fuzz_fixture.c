#include "tests/fuzz/fuzz_fixture.h"

#define MACHINES 4

/* Past a lease and an election, so that what a forgery has left behind is acted on. */
#define END_US (6 * SECOND)

#define MAX_EVENTS 50000
#define MAX_EVENTS_AT_ONCE 20000

typedef struct {
    world *world;
    GArray *sent;
    log_id log;
    int events;
} fuzz_fixture;

static void fuzz_message_clear(void *data)
{
    g_bytes_unref(((fuzz_message *)data)->bytes);
}

GArray *fuzz_messages_new(void)
{
    GArray *fuzz_messages = g_array_new(FALSE, FALSE, sizeof(fuzz_message));
    g_array_set_clear_func(fuzz_messages, fuzz_message_clear);
    return fuzz_messages;
}

static void route(void *owner, machine *from G_GNUC_UNUSED, machine *to,
                  const send_effect *sent G_GNUC_UNUSED, GBytes *bytes)
{
    fuzz_fixture *self = owner;
    fuzz_message copy = {.at_ms = (uint16_t)(world_now_us(self->world) / MS),
                         .to = (uint8_t)to->index,
                         .bytes = bytes};
    if (self->sent && g_bytes_ref(bytes))
        g_array_append_val(self->sent, copy);
    world_deliver(self->world, to, bytes, 2 * MS);
}

static void started(void *owner G_GNUC_UNUSED, machine *at, sim_attempt *attempt)
{
    attempt->ends_us = attempt->started_us + (attempt->task == 5 ? 600 : 20) * MS;
    attempt->status = attempt->task == 2 && attempt->attempt == 1;
    attempt->outcome = attempt->task == 9 && at->index != 1 ? OUTCOME__UNFIT : OUTCOME__EXITED;
    attempt->long_output = attempt->task == 3;
}

static void replied(void *owner, machine *at G_GNUC_UNUSED, const reply_effect *reply)
{
    ((fuzz_fixture *)owner)->log = reply->log;
}

static void stepped(void *owner G_GNUC_UNUSED, machine *at G_GNUC_UNUSED, const event *event,
                    effects caused)
{
    g_assert(event->kind != EVENT_MESSAGE || event->message->protocol == PROTOCOL_VERSION ||
             !caused.count);
}

static void pass(fuzz_fixture *self, int64_t until_us)
{
    int64_t last_us = 0;
    for (int at_once = 0; self->events++ < MAX_EVENTS && world_advance(self->world, until_us);) {
        at_once = world_now_us(self->world) == last_us ? at_once + 1 : 0;
        last_us = world_now_us(self->world);
        g_assert(at_once < MAX_EVENTS_AT_ONCE);
    }
}

static void add_machines(world *world)
{
    Resources capacity = RESOURCES__INIT;
    capacity.cpus = 1;
    Member description = MEMBER__INIT;
    description.capacity = &capacity;
    description.slowness = 1;
    for (; description.host < MACHINES; description.host++)
        world_add(world, description)->sync_us = MS;
    for (uint32_t i = 0; i + 1 < MACHINES; i++)
        world_boot(world, world_machine(world, i), world_machine(world, 0));
}

static log_id submit(fuzz_fixture *self, uint32_t agent, job_key job, const JobSpec *spec)
{
    machine *at = world_machine(self->world, agent);
    world_step(self->world, at, &(event){.kind = EVENT_OPEN});
    pass(self, world_now_us(self->world) + 20 * MS);
    world_submit(self->world, at, 0, self->log, job, spec);
    return self->log;
}

static void command(fuzz_fixture *self, job_key job, Action action)
{
    JobCommand command = JOB_COMMAND__INIT;
    command.job = job;
    command.action = action;
    command.tasks = (uint32_t[]){1, 3, 0, 0};
    command.n_tasks = 4;
    pass(self, world_now_us(self->world) + 15 * MS);
    world_job_command(self->world, world_machine(self->world, 1), 0, self->log, &command);
}

/* A sweep, a job after it in another log, and one that is ordered about. A newcomer joins, and
 * replaces a keeper that leaves. */
static void act(fuzz_fixture *self)
{
    world *world = self->world;
    pass(self, 20 * MS);
    JobSpec spec = JOB_SPEC__INIT;
    spec.total = 14;
    spec.attempts = 2;
    JobRef first = JOB_REF__INIT;
    first.job = 1;
    first.log = submit(self, 0, first.job, &spec);
    spec.total = 1;
    spec.after = (JobRef *[]){&first};
    spec.n_after = 1;
    submit(self, 1, 2, &spec);
    spec.total = 3;
    spec.n_after = 0;
    submit(self, 1, 3, &spec);
    world_boot(world, world_machine(world, MACHINES - 1), world_machine(world, 0));
    static const Action actions[] = {ACTION__CANCEL, ACTION__RETRY, ACTION__PAUSE, ACTION__CANCEL,
                                     ACTION__REMOVE};
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        command(self, 3, actions[i]);
    world_step(world, world_machine(world, 0), &(event){.kind = EVENT_LEAVE});
    pass(self, END_US);
    FOR_EACH_RUNNING (each, world) { /* and what was stored is read back */
        world_crash(world, each, 1);
        world_boot(world, each, NULL);
    }
    pass(self, END_US + 10 * MS);
}

void fuzz_fixture_play(const GArray *forged, GArray *sent)
{
    fuzz_fixture self = {.sent = sent};
    world_settings settings = {.seed = 1,
                               .keepers = DEFAULT_KEEPERS,
                               .policy = POLICY_DEFAULT,
                               .disks = true,
                               .snapshot_page_items = 4,
                               .owner = &self};
    settings.hooks =
        (world_hooks){.route = route, .started = started, .replied = replied, .stepped = stepped};
    g_autoptr(world) world = self.world = world_new(&settings);
    world_expect_garbage(world);
    world_set_checkpoint_entries(world, 4);
    add_machines(world);
    for (guint i = 0; i < forged->len; i++) {
        const fuzz_message *each = &g_array_index(forged, fuzz_message, i);
        world_deliver(world, world_machine(world, each->to % MACHINES), each->bytes,
                      each->at_ms * MS % END_US);
    }
    act(&self);
}
