#include "core/node.h"

#include "core/data/atlas.h"
#include "core/data/costs.h"
#include "core/membership/courtesy.h"

/* Time for the answer to a last accept to come, and for its tasks to be given back. */
#define LEAVE_US (100 * MS)

/* Slowness that has changed by this factor is news for the whole pool. */
#define NEWSWORTHY_CHANGE 1.2

struct node {
    context context;
    gossip *gossip;
    courtesy courtesy;
    pace *pace;
    logs *logs;
    runner *runner;
    balancer *balancer;
    int64_t may_stop_us;
};

node *node_new(const settings *settings, int64_t now_us)
{
    Member me = *settings->self;
    me.version = 1;
    me.health = HEALTH__ALIVE;
    node *self = g_new(node, 1);
    context *core = &self->context;
    *core = (context){.id = me.id,
                      .boot = me.boot,
                      .checkpoint_entries = settings->checkpoint_entries,
                      .epoch_at_us = settings->epoch_at_us,
                      .started_us = now_us,
                      .now_us = now_us,
                      .random = {settings->random_seed},
                      .members = members_new(&me),
                      .load = LOAD__INIT,
                      .effects = g_array_sized_new(FALSE, FALSE, sizeof(effect), 1)};
    core->depot = depot_new(core, settings->cache_bytes);
    core->supply = supply_new(core);
    core->atlas = atlas_new(core);
    core->costs = costs_new(core);
    self->may_stop_us = NEVER;
    self->gossip = gossip_new(core, settings->seeds);
    self->courtesy = courtesy_new(core, self->gossip);
    self->pace = pace_new(core);
    self->logs = logs_new(core, self->gossip, self->pace, settings->keepers);
    self->runner = runner_new(core, self->pace);
    self->balancer = balancer_new(core, &settings->policy, self->pace, self->logs, self->runner);
    return self;
}

void node_destroy(node *self)
{
    if (!self)
        return;
    balancer_destroy(self->balancer);
    runner_destroy(self->runner);
    logs_destroy(self->logs);
    pace_destroy(self->pace);
    gossip_destroy(self->gossip);
    costs_destroy(self->context.costs);
    atlas_destroy(self->context.atlas);
    supply_destroy(self->context.supply);
    depot_destroy(self->context.depot);
    context_forget_effects(&self->context);
    g_array_unref(self->context.effects);
    members_destroy(self->context.members);
    g_free(self);
}

static void restore(node *self, const Item *item)
{
    static const ProtobufCMessageDescriptor *const types[] = {
        [SHELF__MEMBER] = &member__descriptor, [SHELF__LOG] = &log_state__descriptor,
        [SHELF__ENTRY] = &entry__descriptor,   [SHELF__LACKED] = &blob__descriptor,
        [SHELF__JOB] = &job_state__descriptor, [SHELF__INPUTS] = &consignment__descriptor,
        [SHELF__COST] = &cost__descriptor,
    };
    wire_auto void *body = wire_unpack(types[item->shelf], item->body.data, item->body.len);
    if (body && item->shelf == SHELF__MEMBER)
        gossip_restore(self->gossip, body);
    else if (body && item->shelf == SHELF__COST)
        costs_restore(self->context.costs, body);
    else if (body)
        logs_restore(self->logs, item, body);
}

static void deliver_to_homes(node *self, const member *from, const Message *message)
{
    const GPtrArray *replicas = logs_all(self->logs);
    for (guint i = 0; i < replicas->len; i++) {
        const replica *copy = replicas->pdata[i];
        if (!copy->home)
            continue;
        if (message->body_case == MESSAGE__BODY_REPORT && message->report->log == copy->log)
            home_on_report(copy->home, from, message->boot, message->report);
        else if (message->body_case == MESSAGE__BODY_INQUIRY &&
                 message->inquiry->job->log == copy->log)
            home_on_inquiry(copy->home, from, message->inquiry);
        else if (message->body_case == MESSAGE__BODY_VERDICT)
            home_on_verdict(copy->home, message->verdict);
    }
}

static void on_nudge(node *self, const Nudge *nudge)
{
    effect asked = {.kind = EFFECT_DELIVER};
    g_strlcpy(asked.errand.text, nudge->job->id, sizeof asked.errand.text);
    context_emit(&self->context, asked);
}

static void deliver(node *self, const Message *message)
{
    member *from =
        message->protocol == PROTOCOL_VERSION ? gossip_hear(self->gossip, message) : NULL;
    switch (from ? message->body_case : MESSAGE__BODY__NOT_SET) {
    case MESSAGE__BODY__NOT_SET:
        break;
    case MESSAGE__BODY_GOSSIP:
        gossip_receive(self->gossip, from, message->gossip);
        break;
    case MESSAGE__BODY_RAFT:
        logs_on_raft(self->logs, from, message->raft, message->cargo);
        break;
    case MESSAGE__BODY_KEEP:
        copies_on_keep(logs_copies(self->logs), from, message->keep);
        break;
    case MESSAGE__BODY_REPORT:
    case MESSAGE__BODY_INQUIRY:
    case MESSAGE__BODY_VERDICT:
        deliver_to_homes(self, from, message);
        break;
    case MESSAGE__BODY_RECEIPT:
        runner_on_receipt(self->runner, from, message->receipt);
        break;
    case MESSAGE__BODY_SUMMONS:
        runner_on_summons(self->runner, from, message->summons);
        break;
    case MESSAGE__BODY_KEPT:
        runner_on_kept(self->runner, from, message->kept);
        break;
    case MESSAGE__BODY_SURVEY:
        atlas_on_survey(self->context.atlas, from, message->survey);
        break;
    case MESSAGE__BODY_HOLDINGS:
        atlas_on_holdings(self->context.atlas, from, message->holdings);
        break;
    case MESSAGE__BODY_NUDGE:
        on_nudge(self, message->nudge);
        break;
    case MESSAGE__BODY_TIMING:
        pace_on_timing(self->pace, message->timing);
        break;
    case MESSAGE__BODY_TRANSFER:
        runner_on_transfer(self->runner, from, message->transfer, message->cargo);
        G_GNUC_FALLTHROUGH;
    default:
        balancer_receive(self->balancer, from, message);
    }
}

static void record(node *self, const event *asked)
{
    home *home = logs_home(self->logs, asked->proposed.log);
    if (home)
        home_record(home, asked->call, asked->proposed.record);
    else
        context_emit(&self->context, (effect){.kind = EFFECT_REPLY,
                                              .reply = {asked->call, asked->proposed.log, false}});
}

static void adopt(node *self, log_id log)
{
    replica *copy = logs_find(self->logs, log);
    if (copy && !copy->home)
        raft_usurp(copy->raft);
}

static void leave(node *self)
{
    Member me = *members_self(self->context.members)->info;
    if (me.leaving)
        return;
    me.leaving = true;
    self->may_stop_us = self->context.now_us + LEAVE_US;
    gossip_announce(self->gossip, me);
}

static void on_parcel_event(context *core, const event *news)
{
    if (news->kind == EVENT_PULLED)
        supply_on_pulled(core->supply, news->pulled.parcel.id, news->pulled.verdict);
    else if (news->kind == EVENT_SPOILT)
        depot_lose(core->depot, news->parcel.id);
    else if (news->kind == EVENT_STOCKED)
        depot_stock(core->depot, news->parcel);
    else if (news->kind == EVENT_CRAMPED)
        depot_shed(core->depot, news->bytes);
    else if (news->offered.last)
        depot_unreserve(core->depot, news->offered.job);
    else
        depot_reserve(core->depot, news->offered.job,
                      news->offered.parcel.id ? &news->offered.parcel : NULL);
}

/* Only the agents that this one deals with see its load, and the others must not go on thinking it
 * fast or slow. */
static void announce_speed(node *self)
{
    const Member *me = members_self(self->context.members)->info;
    float slowness = self->context.load.slowness;
    if (MAX(slowness, me->slowness) > NEWSWORTHY_CHANGE * MIN(slowness, me->slowness))
        gossip_announce(self->gossip, *me);
}

/* Results go out before accepts, so that a home knows the one when it answers the other. A task's
 * inputs are wished for before a keeper's. */
static void tick(node *self)
{
    self->context.tick_us = NEVER;
    courtesy_tick(&self->courtesy);
    logs_tick(self->logs);
    runner_tick(self->runner);
    balancer_measure(self->balancer);
    runner_flush(self->runner);
    balancer_tick(self->balancer);
    logs_flush(self->logs);
    supply_tick(self->context.supply);
    depot_tick(self->context.depot);
    announce_speed(self);
    gossip_tick(self->gossip);
    context_due(&self->context, self->may_stop_us);
}

effects node_step(node *self, int64_t now_us, const event *event)
{
    context *core = &self->context;
    g_assert(now_us >= core->now_us);
    core->now_us = now_us;
    context_forget_effects(core);
    switch (event->kind) {
    case EVENT_TICK:
        tick(self);
        break;
    case EVENT_RESTORE:
        restore(self, event->item);
        break;
    case EVENT_RESUME:
        logs_resume(self->logs);
        break;
    case EVENT_MESSAGE:
        deliver(self, event->message);
        break;
    case EVENT_ENDED:
        runner_on_ended(self->runner, event->ended.slot, event->ended.result);
        break;
    case EVENT_FETCHED:
        copies_on_fetched(logs_copies(self->logs), event->fetched.blob, event->fetched.verdict);
        break;
    case EVENT_DAMAGED:
        logs_on_damaged(self->logs, event->damaged);
        break;
    case EVENT_STOCKED:
    case EVENT_OFFERED:
    case EVENT_CRAMPED:
    case EVENT_SPOILT:
    case EVENT_PULLED:
        on_parcel_event(core, event);
        break;
    case EVENT_OPEN:
        logs_open(self->logs, event->call);
        break;
    case EVENT_RECORD:
        record(self, event);
        break;
    case EVENT_ADOPT:
        adopt(self, event->log);
        break;
    case EVENT_FORGET:
        gossip_forget(self->gossip, event->agent);
        break;
    case EVENT_CROWDED:
        courtesy_on_crowded(&self->courtesy, event->cores);
        break;
    case EVENT_AWAY:
        courtesy_go_away(&self->courtesy, event->until_us);
        break;
    case EVENT_MEET:
        gossip_meet(self->gossip, event->address);
        break;
    case EVENT_MOVED:
        gossip_move(self->gossip, event->address);
        break;
    case EVENT_LEAVE:
        leave(self);
        break;
    case EVENT_STOP:
        gossip_farewell(self->gossip);
        break;
    }
    return (effects){.at = (effect *)(void *)core->effects->data,
                     .count = core->effects->len,
                     .tick_us = core->tick_us};
}

const members *node_members(const node *self)
{
    return self->context.members;
}

const logs *node_logs(const node *self)
{
    return self->logs;
}

const runner *node_runner(const node *self)
{
    return self->runner;
}

const balancer *node_balancer(const node *self)
{
    return self->balancer;
}

const Load *node_load(const node *self)
{
    return &self->context.load;
}

const pace *node_pace(const node *self)
{
    return self->pace;
}

bool node_is_drained(const node *self)
{
    return self->context.now_us >= self->may_stop_us && !runner_batches(self->runner)->len &&
           !logs_must_hand_over(self->logs);
}
