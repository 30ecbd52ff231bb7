#include "core/keeping/ledger/ledger.h"

#include "core/base/shelves.h"
#include "core/keeping/ledger/rules.h"
#include "core/keeping/ledger/transitions.h"

/* All that stays in memory of a removed job. */
typedef struct {
    job_key key;
    epitaph words;
} gravestone;

struct ledger {
    context *context;
    copies *copies;
    log_id log;
    uint64_t index;     /* of the record being applied */
    GHashTable *by_key; /* owns the jobs */
    GHashTable *by_id;
    GHashTable *graves;
    GHashTable *active;
    GHashTable *unsaved;
    manifests *manifests;
    GPtrArray *in_order; /* NULL when out of date */
    GPtrArray *staged;   /* packed jobs of a snapshot under way */
};

ledger *ledger_new(context *context, copies *copies, log_id log)
{
    ledger *self = g_new(ledger, 1);
    *self = (ledger){.context = context,
                     .copies = copies,
                     .log = log,
                     .by_key = id_table_new((GDestroyNotify)job_destroy),
                     .by_id = g_hash_table_new(g_str_hash, g_str_equal),
                     .graves = id_table_new(g_free),
                     .active = id_table_new(NULL),
                     .unsaved = id_table_new(NULL),
                     .manifests = manifests_new(context, log),
                     .staged = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    return self;
}

void ledger_destroy(ledger *self)
{
    if (!self)
        return;
    g_clear_pointer(&self->in_order, g_ptr_array_unref);
    g_ptr_array_unref(self->staged);
    manifests_destroy(self->manifests);
    g_hash_table_unref(self->unsaved);
    g_hash_table_unref(self->active);
    g_hash_table_unref(self->graves);
    g_hash_table_unref(self->by_id);
    g_hash_table_unref(self->by_key);
    g_free(self);
}

static void note_activity(ledger *self, job *changed)
{
    if (job_is_over(changed))
        g_hash_table_remove(self->active, changed);
    else
        g_hash_table_add(self->active, changed);
}

/* NULL, with nothing changed, if the state contradicts itself. */
static job *put(ledger *self, const JobState *state)
{
    job *fresh = job_new(self->log, state);
    if (!fresh)
        return NULL;
    job *old = ledger_find(self, state->job);
    if (old) {
        g_hash_table_remove(self->active, old);
        g_hash_table_remove(self->unsaved, old);
        g_hash_table_remove(self->by_id, old->id.text);
    }
    g_hash_table_replace(self->by_key, &fresh->key, fresh);
    g_hash_table_replace(self->by_id, fresh->id.text, fresh);
    if (self->in_order && !old && state->born == self->index)
        g_ptr_array_add(self->in_order, fresh);
    else
        g_clear_pointer(&self->in_order, g_ptr_array_unref);
    note_activity(self, fresh);
    return fresh;
}

static void bury(ledger *self, job *removed)
{
    gravestone stone = {.key = removed->key,
                        .words = job_ended_well(removed) ? ENDED_WELL : ENDED_ILL};
    g_hash_table_add(self->graves, g_memdup2(&stone, sizeof stone));
    if (self->in_order)
        g_ptr_array_remove(self->in_order, removed);
    g_hash_table_remove(self->by_id, removed->id.text);
    g_hash_table_remove(self->by_key, &removed->key);
}

epitaph ledger_epitaph(const ledger *self, job_key key)
{
    const gravestone *stone = id_table_find(self->graves, key);
    return stone ? stone->words : NOT_BURIED;
}

/* All else can be had again from the log. But a keeper that came back without a job's list of
 * inputs would take them for spares. */
static void shelve(ledger *self, Shelf shelf, job_key key, uint64_t item, uint64_t version,
                   GBytes *body)
{
    context_store(self->context, (store_effect){.kind = STORE_PUT,
                                                .shelf = shelf,
                                                .log = self->log,
                                                .job = key,
                                                .key = item,
                                                .version = version,
                                                .body = body,
                                                .lazy = shelf != SHELF__INPUTS});
}

static void erase(ledger *self, job_key key)
{
    copies_forget(self->copies, self->log, key);
    context_store(self->context,
                  (store_effect){.kind = STORE_ERASE_JOB, .log = self->log, .job = key});
}

/* Nothing can run again once every task has succeeded. */
static void erase_environment(ledger *self, const job *known)
{
    if (job_has_succeeded(known))
        context_store(self->context, (store_effect){.kind = STORE_ERASE_ENVIRONMENT,
                                                    .log = self->log,
                                                    .job = known->key,
                                                    .lazy = true});
}

static bool needs_no_inputs(const job *known)
{
    return known && (known->current_state == JOB_REMOVED || job_has_succeeded(known));
}

void ledger_consign(ledger *self, job_key key, uint32_t first, const Consignment *part)
{
    if (!needs_no_inputs(ledger_find(self, key)) && !ledger_epitaph(self, key))
        manifests_add(self->manifests, key, first, part);
}

manifests *ledger_manifests(const ledger *self)
{
    return self->manifests;
}

static void need_blob(ledger *self, job_key key, const Result *result)
{
    Blob blob = result_blob(result, self->log, key);
    if (result_has_blob(result))
        copies_need(self->copies, &blob);
}

static void keep_result(void *owner, job *job, const Result *result)
{
    ledger *self = owner;
    if (result_has_files(result))
        job->state.filed = self->index;
    shelve(self, SHELF__RESULT, job->key, result->task, self->index, wire_pack(result));
    need_blob(self, job->key, result);
}

static void note_setback(void *owner, const job *job, const Result *result)
{
    ledger *self = owner;
    Result brief = *result;
    brief.out = brief.err = NULL;
    brief.n_kept_by = 0;
    shelve(self, SHELF__SETBACK, job->key, (uint64_t)result->task << 32 | result->attempt,
           self->index, wire_pack(&brief));
}

static job *submit(ledger *self, job *known, const Submit *part)
{
    if (!known && !ledger_epitaph(self, part->job) && part->first == 1 && part->plan->total &&
        part->plan->total <= MAX_TASKS) {
        JobState state = JOB_STATE__INIT;
        state.job = part->job;
        state.born = self->index;
        state.plan = part->plan;
        state.unsealed = part->plan->consigned;
        state.sampling = part->plan->n_sample > 0;
        known = put(self, &state);
        g_assert(known);
        shelve(self, SHELF__RECIPE, part->job, 0, self->index,
               g_bytes_new(part->recipe.data, part->recipe.len));
    }
    if (!known || known->current_state == JOB_REMOVED || !rules_add_rows(known, part))
        return known;
    shelve(self, SHELF__ROWS, part->job, part->first, self->index,
           g_bytes_new(part->rows.data, part->rows.len));
    if (known->state.plan->consigned && (part->first == 1 || part->inputs->n_own)) {
        shelve(self, SHELF__INPUTS, part->job, part->first, self->index, wire_pack(part->inputs));
        ledger_consign(self, part->job, part->first, part->inputs);
    }
    return known;
}

static job_key subject_of(const Record *record)
{
    switch (record->body_case) {
    case RECORD__BODY_SUBMIT:
        return record->submit->job;
    case RECORD__BODY_GRANT:
        return record->grant->job;
    case RECORD__BODY_PROGRESS:
        return record->progress->job;
    case RECORD__BODY_EXPIRY:
        return record->expiry->job;
    case RECORD__BODY_ORDER:
        return record->order->job;
    default:
        return 0;
    }
}

job *ledger_apply(ledger *self, uint64_t index, const Record *record)
{
    self->index = index;
    result_sink sink = {.keep = keep_result, .note_setback = note_setback, .owner = self};
    job *subject = ledger_find(self, subject_of(record));
    if (record->body_case == RECORD__BODY_SUBMIT)
        subject = submit(self, subject, record->submit);
    if (!subject || subject->current_state == JOB_REMOVED)
        return NULL;

    if (record->body_case == RECORD__BODY_GRANT)
        rules_grant(subject, index, record->grant);
    else if (record->body_case == RECORD__BODY_PROGRESS)
        rules_progress(subject, index, record->progress, sink);
    else if (record->body_case == RECORD__BODY_EXPIRY)
        rules_expire(subject, record->expiry, sink);
    else if (record->body_case == RECORD__BODY_ORDER)
        rules_order(subject, index, record->order);
    job_update_state(subject);

    if (needs_no_inputs(subject))
        manifests_release(self->manifests, subject->key);
    if (subject->current_state == JOB_REMOVED)
        erase(self, subject->key);
    subject->state.changed = index;
    g_hash_table_add(self->unsaved, subject);
    note_activity(self, subject);
    return subject;
}

void ledger_save(ledger *self)
{
    FOR_EACH_VALUE (job, changed, self->unsaved) {
        shelve(self, SHELF__JOB, changed->key, 0, changed->state.changed, job_pack(changed));
        g_hash_table_iter_remove(&changed_cursor);
        erase_environment(self, changed);
        if (changed->current_state == JOB_REMOVED)
            bury(self, changed);
    }
}

void ledger_restore(ledger *self, const JobState *state)
{
    job *restored = put(self, state);
    if (!restored)
        return;
    erase_environment(self, restored);
    if (state->removed)
        bury(self, restored);
}

void ledger_receive(ledger *self, const Item *item)
{
    if (item->shelf == SHELF__JOB)
        g_ptr_array_add(self->staged, g_bytes_new(item->body.data, item->body.len));
    if (!shelf_is_job_content(item->shelf))
        return;
    shelve(self, item->shelf, item->job, item->key, item->version,
           g_bytes_new(item->body.data, item->body.len));
    const ProtobufCMessageDescriptor *type = item->shelf == SHELF__RESULT ? &result__descriptor
                                             : item->shelf == SHELF__INPUTS
                                                 ? &consignment__descriptor
                                                 : NULL;
    wire_auto void *body = type ? wire_unpack(type, item->body.data, item->body.len) : NULL;
    if (body && item->shelf == SHELF__RESULT)
        need_blob(self, item->job, body);
    else if (body)
        ledger_consign(self, item->job, (uint32_t)item->key, body);
}

void ledger_install(ledger *self, bool complete)
{
    for (guint i = 0; complete && i < self->staged->len; i++) {
        wire_auto JobState *state =
            wire_unpack_bytes(&job_state__descriptor, self->staged->pdata[i]);
        job *installed = state ? put(self, state) : NULL;
        if (!installed)
            continue;
        g_hash_table_add(self->unsaved, installed);
        if (needs_no_inputs(installed))
            manifests_release(self->manifests, installed->key);
        if (state->removed)
            erase(self, state->job);
    }
    g_ptr_array_set_size(self->staged, 0);
}

job *ledger_find(const ledger *self, job_key key)
{
    return id_table_find(self->by_key, key);
}

job *ledger_find_id(const ledger *self, const char *id)
{
    return g_hash_table_lookup(self->by_id, id);
}

static int by_birth(const void *left, const void *right)
{
    uint64_t first = (*(job *const *)left)->state.born;
    uint64_t second = (*(job *const *)right)->state.born;
    return (first > second) - (first < second);
}

const GPtrArray *ledger_jobs(ledger *self)
{
    if (self->in_order)
        return self->in_order;
    self->in_order = g_ptr_array_new();
    FOR_EACH_VALUE (job, known, self->by_key)
        g_ptr_array_add(self->in_order, known);
    g_ptr_array_sort(self->in_order, by_birth);
    return self->in_order;
}

GHashTable *ledger_active(const ledger *self)
{
    return self->active;
}
