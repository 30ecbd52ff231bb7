#include "core/keeping/log_replica.h"

#include "core/keeping/voter_selection.h"

/* Between the steps of a change of keepers. */
#define REVIEW_US (50 * MS)

/* How long after this agent's start its home waits to judge the other keepers, since it has yet to
 * hear of most agents. */
#define GRACE_US SECOND

static bool apply(void *owner, uint64_t index, ProtobufCBinaryData packed)
{
    replica *self = owner;
    wire_auto Record *record = wire_unpack(&record__descriptor, packed.data, packed.len);
    job *changed = record ? job_table_apply(self->job_table, index, record) : NULL;
    if (changed && self->home)
        home_on_applied(self->home, index, record, changed);
    /* A removed job's items are gone, and its stub must be stored in the same step. A checkpoint
     * also drops the entry that holds the job's environment. */
    return changed && (changed->current_state == JOB_REMOVED || job_has_succeeded(changed));
}

static void save(void *owner)
{
    job_table_save(((replica *)owner)->job_table);
}

static void receive(void *owner, const Item *item)
{
    job_table_receive(((replica *)owner)->job_table, item);
}

/* Raft calls this at every change of term, before touching the job table in the new term. */
static void install(void *owner, bool complete)
{
    replica *self = owner;
    g_clear_pointer(&self->home, home_destroy);
    job_table_install(self->job_table, complete);
}

static void wipe(void *owner)
{
    replica *self = owner;
    output_replication_forget(self->replication, self->log, 0);
    job_table_destroy(self->job_table);
    self->job_table = job_table_new(self->context, self->replication, self->log);
}

static bool lacks_output(void *owner)
{
    const replica *self = owner;
    return output_replication_lacking(self->replication, self->log) ||
           manifests_lacking(job_table_manifests(self->job_table));
}

replica *replica_new(context *context, output_replication *replication,
                     runtime_model *runtime_model, log_id log, uint32_t keepers)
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
                      .job_table = job_table_new(context, replication, log),
                      .context = context,
                      .replication = replication,
                      .runtime_model = runtime_model,
                      .wanted_keepers = keepers};
    return self;
}

void replica_destroy(replica *self)
{
    if (!self)
        return;
    home_destroy(self->home);
    job_table_destroy(self->job_table);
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
        self->home =
            home_new(self->context, self->runtime_model, self->log, self->raft, self->job_table);
        self->review_us = MAX(self->context->now_us, self->context->started_us + GRACE_US);
    }
}

void replica_on_raft(replica *self, member *from, const Raft *message, const Payload *payload)
{
    raft_receive(self->raft, from, message, payload);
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
    raft_tick(self->raft, g_hash_table_size(job_table_active(self->job_table)) > 0);
    follow_leadership(self);
    manifests_gather(job_table_manifests(self->job_table));
}
