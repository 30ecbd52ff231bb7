#include "tests/fuzz/scene.h"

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
} scene;

static void letter_clear(void *data)
{
    g_bytes_unref(((letter *)data)->bytes);
}

GArray *letters_new(void)
{
    GArray *letters = g_array_new(FALSE, FALSE, sizeof(letter));
    g_array_set_clear_func(letters, letter_clear);
    return letters;
}

static void route(void *owner, machine *from G_GNUC_UNUSED, machine *to,
                  const send_effect *sent G_GNUC_UNUSED, GBytes *bytes)
{
    scene *self = owner;
    letter copy = {(uint16_t)(world_now_us(self->world) / MS), (uint8_t)to->index, bytes};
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
    ((scene *)owner)->log = reply->log;
}

static void stepped(void *owner G_GNUC_UNUSED, machine *at G_GNUC_UNUSED, const event *event,
                    effects caused)
{
    g_assert(event->kind != EVENT_MESSAGE || event->message->protocol == PROTOCOL_VERSION ||
             !caused.count);
}

static void pass(scene *self, int64_t until_us)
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

static log_id submit(scene *self, uint32_t agent, job_key job, const Plan *plan)
{
    machine *at = world_machine(self->world, agent);
    world_step(self->world, at, &(event){.kind = EVENT_OPEN});
    pass(self, world_now_us(self->world) + 20 * MS);
    world_submit(self->world, at, 0, self->log, job, plan);
    return self->log;
}

static void order(scene *self, job_key job, Action action)
{
    Order order = ORDER__INIT;
    order.job = job;
    order.action = action;
    order.tasks = (uint32_t[]){1, 3, 0, 0};
    order.n_tasks = 4;
    pass(self, world_now_us(self->world) + 15 * MS);
    world_order(self->world, world_machine(self->world, 1), 0, self->log, &order);
}

/* A sweep, a job after it in another log, and one that is ordered about. A newcomer joins, and
 * replaces a keeper that leaves. */
static void act(scene *self)
{
    world *world = self->world;
    pass(self, 20 * MS);
    Plan plan = PLAN__INIT;
    plan.total = 14;
    plan.attempts = 2;
    JobRef first = JOB_REF__INIT;
    first.job = 1;
    first.log = submit(self, 0, first.job, &plan);
    plan.total = 1;
    plan.after = (JobRef *[]){&first};
    plan.n_after = 1;
    submit(self, 1, 2, &plan);
    plan.total = 3;
    plan.n_after = 0;
    submit(self, 1, 3, &plan);
    world_boot(world, world_machine(world, MACHINES - 1), world_machine(world, 0));
    static const Action actions[] = {ACTION__CANCEL, ACTION__RETRY, ACTION__PAUSE, ACTION__CANCEL,
                                     ACTION__REMOVE};
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        order(self, 3, actions[i]);
    world_step(world, world_machine(world, 0), &(event){.kind = EVENT_LEAVE});
    pass(self, END_US);
    FOR_EACH_RUNNING (each, world) { /* and what was stored is read back */
        world_crash(world, each, 1);
        world_boot(world, each, NULL);
    }
    pass(self, END_US + 10 * MS);
}

void scene_play(const GArray *forged, GArray *sent)
{
    scene self = {.sent = sent};
    world_settings settings = {.seed = 1,
                               .keepers = DEFAULT_KEEPERS,
                               .policy = POLICY_DEFAULT,
                               .disks = true,
                               .snapshot_page_items = 4,
                               .owner = &self};
    settings.hooks = (world_hooks){route, started, .replied = replied, .stepped = stepped};
    g_autoptr(world) world = self.world = world_new(&settings);
    world_expect_garbage(world);
    world_set_checkpoint_entries(world, 4);
    add_machines(world);
    for (guint i = 0; i < forged->len; i++) {
        const letter *each = &g_array_index(forged, letter, i);
        world_deliver(world, world_machine(world, each->to % MACHINES), each->bytes,
                      each->at_ms * MS % END_US);
    }
    act(&self);
}
