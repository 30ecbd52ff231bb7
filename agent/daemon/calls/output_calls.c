/* Reads of long output. A command's agent asks the keepers in turn until one has a sound copy. A
 * keeper that finds its own copy missing or damaged asks for a replacement. */
#include "daemon/calls/describe_job.h"
#include "daemon/calls/pending_call.h"

#define PATIENCE_US (3 * SECOND)

typedef struct {
    pending *call;
    GPtrArray *asked; /* the members asked so far */
    char *trouble;    /* a failure that may pass; NULL if every keeper so far lacks a sound copy */
} copy_search;

static void ask_for_repair(const call_parts *host, const OutputBlob *blob, copy_state state)
{
    if (state != COPY_ABSENT && output_store_distrust(host->output_store, blob))
        say("this agent's copy of output %016" G_GINT64_MODIFIER "x %s; it asks for another",
            blob->id, state == COPY_DAMAGED ? "is damaged" : "cannot be read");
    OutputBlob *copy = wire_copy(blob);
    inbox_post_with(host->inbox, (event){.kind = EVENT_DAMAGED, .damaged = copy}, copy);
}

static char *describe_copy(const call_parts *host, copy_state state)
{
    return g_strdup_printf(state == COPY_UNREADABLE ? "%s cannot read its copy of a task's output"
                                                    : "%s has no sound copy of a task's output",
                           host->identity->name);
}

static void answer_chunk(void *data, copy_state state, ProtobufCBinaryData bytes)
{
    pending *self = data;
    /* An absent copy is replaced only if the call names the log. Only a command's read does, and
     * only such a read shows that the result was committed. */
    if (state != COPY_SOUND && (state != COPY_ABSENT || self->call->log))
        ask_for_repair(self->host, self->call->read_bytes->blob, state);
    g_autofree char *error = state == COPY_SOUND ? g_strdup("") : describe_copy(self->host, state);
    self->answer.error = error;
    self->answer.again = state != COPY_SOUND;
    ReadBytesAnswer part = READ_BYTES_ANSWER__INIT;
    part.data = bytes;
    part.no_sound_copy = state == COPY_ABSENT || state == COPY_DAMAGED;
    pending_answer_with(self, &part);
}

void serve_own_output(pending *self)
{
    stored_output_reader_read(self->host->stored_output_reader, self->call->read_bytes,
                              answer_chunk, self);
}

static bool is_worth_asking(const copy_search *self, const member *keeper)
{
    return keeper && member_is_alive(keeper) && member_role(keeper, self->call->call->log) &&
           !g_ptr_array_find(self->asked, keeper, NULL);
}

/* This agent, then the home, then the rest. NULL if none is left. */
static const member *next_keeper(const copy_search *self)
{
    const members *all = node_members(self->call->host->node);
    const member *home = members_home_of(all, self->call->call->log);
    if (!is_worth_asking(self, members_self(all)) && is_worth_asking(self, home))
        return home;
    for (uint32_t i = 0; i < members_count(all); i++)
        if (is_worth_asking(self, members_at(all, i)))
            return members_at(all, i);
    return NULL;
}

static void copy_search_destroy(copy_search *self)
{
    g_ptr_array_unref(self->asked);
    g_free(self->trouble);
    g_free(self);
}

static void give_up(copy_search *self)
{
    pending *call = self->call;
    const OutputBlob *blob = call->call->read_bytes->blob;
    const members *all = node_members(call->host->node);
    const replica *copy = logs_find(node_logs(call->host->node), blob->log);
    g_autofree char *missing = describe_missing_keepers(all, blob->log);
    if (copy && job_table_tombstone(copy->job_table, blob->job))
        pending_refuse(call, "the job has been removed");
    else if (self->trouble)
        pending_defer(call, "%s", self->trouble);
    else if (missing[0])
        pending_defer(call, "no keeper that is up has a sound copy of a task's output; start %s",
                      missing);
    else if (!members_home_of(all, blob->log))
        pending_defer(call, "the job has no home at the moment");
    else
        pending_refuse(call, "a task's output or files are damaged or missing at every keeper of "
                             "the job; run that task anew, or read the others as JOB.N");
    copy_search_destroy(self);
}

static void ask_next(copy_search *self);

static void succeed(copy_search *self, ProtobufCBinaryData bytes)
{
    ReadBytesAnswer part = READ_BYTES_ANSWER__INIT;
    part.data = bytes;
    pending_answer_with(self->call, &part);
    copy_search_destroy(self);
}

static void on_own_chunk(void *data, copy_state state, ProtobufCBinaryData bytes)
{
    copy_search *self = data;
    if (state == COPY_SOUND) {
        succeed(self, bytes);
        return;
    }
    ask_for_repair(self->call->host, self->call->call->read_bytes->blob, state);
    if (state == COPY_UNREADABLE && !self->trouble)
        self->trouble = describe_copy(self->call->host, state);
    ask_next(self);
}

static void on_answer(void *data, const ProtobufCBinaryData *packed)
{
    copy_search *self = data;
    wire_auto Answer *answer =
        packed ? wire_unpack(&answer__descriptor, packed->data, packed->len) : NULL;
    const ReadBytesAnswer *part =
        answer && answer->detail_case == ANSWER__DETAIL_READ ? answer->read : NULL;
    if (part && !answer->error[0]) {
        succeed(self, part->data);
        return;
    }
    const member *keeper = self->asked->pdata[self->asked->len - 1];
    if (!self->trouble && !(part && part->no_sound_copy))
        self->trouble = answer && answer->error[0]
                            ? g_strdup(answer->error)
                            : g_strdup_printf("%s does not answer", keeper->info->name);
    ask_next(self);
}

static void ask_next(copy_search *self)
{
    const call_parts *host = self->call->host;
    Call *call = self->call->call;
    if (loop_is_stopping(host->loop) && !self->trouble)
        self->trouble = g_strdup_printf("%s is stopping", host->identity->name);
    const member *keeper = loop_is_stopping(host->loop) ? NULL : next_keeper(self);
    if (!keeper) {
        give_up(self);
        return;
    }
    g_ptr_array_add(self->asked, (member *)keeper);
    call->agent = keeper->id;
    if (keeper->id == host->identity->id)
        stored_output_reader_read(host->stored_output_reader, call->read_bytes, on_own_chunk, self);
    else
        relay_ask(host->relay, keeper->info->address, call, PATIENCE_US, on_answer, self);
}

void serve_any_output(pending *self)
{
    copy_search begun = {.call = self, .asked = g_ptr_array_new()};
    ask_next(g_memdup2(&begun, sizeof begun));
}
