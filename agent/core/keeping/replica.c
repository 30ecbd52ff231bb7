#include "core/keeping/replica.h"

#include "core/keeping/voters.h"

/* Between the steps of a change of keepers. */
#define REVIEW_US (50 * MS)

/* Before a new home judges the others: after a restart it has yet to hear of most. */
#define GRACE_US SECOND

static bool apply(void *owner, uint64_t index, ProtobufCBinaryData packed)
{
    replica *self = owner;
    wire_auto Record *record = wire_unpack(&record__descriptor, packed.data, packed.len);
    job *changed = record ? ledger_apply(self->ledger, index, record) : NULL;
    if (changed && self->home)
        home_on_applied(self->home, index, record, changed);
    /* A removed job's items are gone, and its stub must be stored in the same step. A checkpoint
     * also drops the entry that holds the job's environment. */
    return changed && (changed->current_state == JOB_REMOVED || job_has_succeeded(changed));
}

static void save(void *owner)
{
    ledger_save(((replica *)owner)->ledger);
}

static void receive(void *owner, const Item *item)
{
    ledger_receive(((replica *)owner)->ledger, item);
}

/* Raft calls this at every change of term, before it touches the ledger in the new one. */
static void install(void *owner, bool complete)
{
    replica *self = owner;
    g_clear_pointer(&self->home, home_destroy);
    ledger_install(self->ledger, complete);
}

static void wipe(void *owner)
{
    replica *self = owner;
    copies_forget(self->copies, self->log, 0);
    ledger_destroy(self->ledger);
    self->ledger = ledger_new(self->context, self->copies, self->log);
}

static bool lacks_output(void *owner)
{
    const replica *self = owner;
    return copies_lacking(self->copies, self->log) ||
           manifests_lacking(ledger_manifests(self->ledger));
}

replica *replica_new(context *context, copies *copies, pace *pace, log_id log, uint32_t keepers)
{
    replica *self = g_new(replica, 1);
    raft_machine machine = {.owner = self,
                            .apply = apply,
                            .save = save,
                            .receive = receive,
                            .install = install,
                            .wipe = wipe,
                            .lacks_output = lacks_output};
    *self = (replica){.log = log,
                      .raft = raft_new(context, log, machine),
                      .ledger = ledger_new(context, copies, log),
                      .context = context,
                      .copies = copies,
                      .pace = pace,
                      .wanted_keepers = keepers};
    return self;
}

void replica_destroy(replica *self)
{
    if (!self)
        return;
    home_destroy(self->home);
    ledger_destroy(self->ledger);
    raft_destroy(self->raft);
    g_free(self);
}

bool replica_is_current(const replica *self)
{
    return self->home && voters_have_quorum(raft_keepers(self->raft), self->context->members);
}

bool replica_is_sure_of(const replica *self, const job *job)
{
    return job_has_succeeded(job) || replica_is_current(self);
}

static void follow_leadership(replica *self)
{
    if (!raft_is_ready(self->raft)) {
        g_clear_pointer(&self->home, home_destroy);
    } else if (!self->home) {
        self->home = home_new(self->context, self->pace, self->log, self->raft, self->ledger);
        self->review_us = MAX(self->context->now_us, self->context->started_us + GRACE_US);
    }
}

void replica_on_raft(replica *self, member *from, const Raft *message, const Cargo *cargo)
{
    raft_receive(self->raft, from, message, cargo);
    follow_leadership(self);
}

static void review_keepers(replica *self)
{
    context *core = self->context;
    if (self->review_us == NEVER && self->reviewed_revision != members_revision(core->members))
        self->review_us = core->now_us + REVIEW_US;
    if (core->now_us >= self->review_us) {
        bool unfinished = voters_improve(core, self->log, self->raft, self->wanted_keepers);
        self->review_us = unfinished ? core->now_us + REVIEW_US : NEVER;
        self->reviewed_revision = members_revision(core->members);
    }
    context_due(core, self->review_us);
}

void replica_tick(replica *self)
{
    if (self->home) {
        home_tick(self->home);
        review_keepers(self);
    }
}

void replica_flush(replica *self)
{
    raft_tick(self->raft, g_hash_table_size(ledger_active(self->ledger)) > 0);
    follow_leadership(self);
    manifests_gather(ledger_manifests(self->ledger));
}
