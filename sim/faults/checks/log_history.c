/* After each step of an agent, this notes the entries that the agent stored, and then those that it
 * applied. The first agent to apply an index fixes the committed entry there, and every later agent
 * is compared with that entry. Job tables are compared by a fingerprint at each applied index. */
#include "sim/faults/checks/log_history.h"

#include <inttypes.h>

typedef struct {
    uint64_t index;
    Entry *entry;
} change;

/* What one machine has of a log, since it booted. */
typedef struct {
    uint32_t life;
    GPtrArray *entries; /* packed, by index */
    uint64_t applied;
} machine_log;

typedef struct {
    log_id log;
    GPtrArray *entries;   /* committed and packed, by index */
    GArray *fingerprints; /* of the jobs, by index; 0 if not seen yet */
    GArray *committed;    /* changes of keepers */
    GArray *proposed;
    machine_log holdings[MAX_MACHINES];
} single_log;

typedef struct {
    agent_id id;
    disk *disk;
} lost_disk;

struct log_history {
    run_trace *journal;
    log_history_reader *reader;
    void *owner;
    GHashTable *logs_by_id;
    GHashTable *lost_disks;
};

static void change_clear(void *data)
{
    wire_free(((change *)data)->entry);
}

static GArray *changes_new(void)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(change));
    g_array_set_clear_func(changes, change_clear);
    return changes;
}

static GPtrArray *entries_new(void)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(entries, NULL);
    return entries;
}

static void single_log_destroy(void *data)
{
    single_log *self = data;
    for (int i = 0; i < MAX_MACHINES; i++)
        g_clear_pointer(&self->holdings[i].entries, g_ptr_array_unref);
    g_ptr_array_unref(self->entries);
    g_array_unref(self->fingerprints);
    g_array_unref(self->committed);
    g_array_unref(self->proposed);
    g_free(self);
}

static void lost_disk_destroy(void *data)
{
    disk_destroy(((lost_disk *)data)->disk);
    g_free(data);
}

log_history *log_history_new(run_trace *journal, log_history_reader *reader, void *owner)
{
    log_history fresh = {.journal = journal,
                         .reader = reader,
                         .owner = owner,
                         .logs_by_id = id_table_new(single_log_destroy),
                         .lost_disks = id_table_new(lost_disk_destroy)};
    return g_memdup2(&fresh, sizeof fresh);
}

void log_history_destroy(log_history *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->logs_by_id);
    g_hash_table_unref(self->lost_disks);
    g_free(self);
}

static single_log *single_log_of(const log_history *self, log_id log)
{
    single_log *known = id_table_find(self->logs_by_id, log);
    if (known)
        return known;
    known = g_new(single_log, 1);
    *known = (single_log){.log = log,
                          .entries = entries_new(),
                          .fingerprints = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
                          .committed = changes_new(),
                          .proposed = changes_new()};
    g_hash_table_add(self->logs_by_id, known);
    return known;
}

static machine_log *holding_of(single_log *history, const machine *at)
{
    machine_log *held = &history->holdings[at->index];
    if (!held->entries || held->life != at->life) {
        g_clear_pointer(&held->entries, g_ptr_array_unref);
        *held = (machine_log){.life = at->life, .entries = entries_new(), .applied = 0};
    }
    return held;
}

uint64_t log_history_length(const log_history *self, log_id log)
{
    return single_log_of(self, log)->entries->len - 1;
}

const Keepers *log_history_keepers(const log_history *self, log_id log, uint64_t index)
{
    const GArray *changes = single_log_of(self, log)->committed;
    guint last = changes->len - 1;
    while (g_array_index(changes, change, last).index > index)
        last--;
    return g_array_index(changes, change, last).entry->keepers;
}

/* Notes that the machine has stored this entry. Takes ownership of the bytes. */
static void hold(log_history *self, const machine *at, log_id log, uint64_t index, GBytes *bytes)
{
    single_log *history = single_log_of(self, log);
    GPtrArray *entries = holding_of(history, at)->entries;
    g_ptr_array_set_size(entries, (gint)index);
    g_ptr_array_add(entries, bytes);
    change proposed = {.index = index, .entry = wire_unpack_bytes(&entry__descriptor, bytes)};
    if (proposed.entry->keepers->n_voters)
        g_array_append_val(history->proposed, proposed);
    else
        change_clear(&proposed);
}

size_t log_history_count_voters(const log_history *self, const Keepers *keepers, disk_test *test,
                                const void *subject)
{
    size_t passed = 0;
    for (size_t i = 0; i < keepers->n_voters; i++) {
        const lost_disk *lost = id_table_find(self->lost_disks, keepers->voters[i]);
        passed +=
            test(lost ? lost->disk : world_find(self->journal->world, keepers->voters[i])->disk,
                 subject);
    }
    return passed;
}

static bool has_synced(const disk *disk, const void *subject)
{
    const store_effect *entry = subject;
    if (item_holds(disk_find(disk, true, ITEM_KIND__ENTRY, entry->log, 0, entry->key), entry->body))
        return true;
    const Item *item = disk_find(disk, true, ITEM_KIND__LOG, entry->log, 0, 0);
    wire_auto LogState *state =
        item ? wire_unpack(&log_state__descriptor, item->body.data, item->body.len) : NULL;
    return state && state->checkpoint->index >= entry->key;
}

static void narrate(const log_history *self, const machine *at, const single_log *history,
                    const void *what)
{
    if (self->journal->level == TRACE_NOTHING)
        return;
    g_autofree char *place =
        g_strdup_printf("commits %x:%u", (uint16_t)history->log, history->entries->len - 1);
    run_trace_note_message(self->journal, at, place, what);
}

static void commit(log_history *self, const machine *at, const replica *copy, GBytes *bytes)
{
    single_log *history = single_log_of(self, copy->log);
    store_effect place = {.log = copy->log, .key = history->entries->len, .body = bytes};
    g_ptr_array_add(history->entries, g_bytes_ref(bytes));
    wire_auto Entry *entry = wire_unpack_bytes(&entry__descriptor, bytes);
    wire_auto Record *record =
        wire_unpack(&record__descriptor, entry->record.data, entry->record.len);
    narrate(self, at, history, record->body_case ? (void *)record : entry);
    if (!log_history_majority(self, raft_keepers(copy->raft), has_synced, &place))
        run_trace_breach(self->journal, 1,
                         "entry %" PRIu64 " took effect before it was on a majority of disks",
                         place.key);
    if (record->body_case)
        self->reader(self->owner, copy->log, record);
    else if (place.key > 1)
        self->journal->counts[entry->keepers->n_voters ? COUNT_KEEPER_CHANGES : COUNT_TAKEOVERS]++;
    if (entry->keepers->n_voters)
        g_array_append_vals(history->committed,
                            &(change){.index = place.key, .entry = g_steal_pointer(&entry)}, 1);
}

static uint64_t fingerprint(const replica *copy)
{
    uint64_t sum = 1;
    const GPtrArray *jobs = job_table_jobs(copy->job_table);
    for (guint i = 0; i < jobs->len; i++) {
        const job *each = jobs->pdata[i];
        const uint64_t facts[] = {each->key,
                                  each->state.changed,
                                  each->current_state,
                                  each->blocked.tasks,
                                  each->waiting.tasks,
                                  each->out,
                                  each->state.succeeded,
                                  each->state.failed,
                                  each->state.cancelled};
        for (size_t j = 0; j < G_N_ELEMENTS(facts); j++)
            sum = rng_mix(sum + facts[j]);
    }
    return sum;
}

static void compare_jobs(log_history *self, const machine *at, const replica *copy, guint index)
{
    GArray *fingerprints = single_log_of(self, copy->log)->fingerprints;
    g_array_set_size(fingerprints, MAX(fingerprints->len, index + 1));
    uint64_t *agreed = &g_array_index(fingerprints, uint64_t, index);
    if (*agreed && *agreed != fingerprint(copy))
        run_trace_breach(self->journal, 1, "after entry %u, %s has other jobs than the rest had",
                         index, at->identity->name);
    *agreed = fingerprint(copy);
}

static void follow(log_history *self, const machine *at, const replica *copy, bool by_snapshot)
{
    single_log *history = single_log_of(self, copy->log);
    machine_log *held = holding_of(history, at);
    guint applied = (guint)raft_applied(copy->raft);
    if (applied == held->applied)
        return;
    self->journal->counts[COUNT_SNAPSHOTS] += by_snapshot;
    for (guint i = (guint)held->applied + 1; !by_snapshot && i <= applied; i++) {
        GBytes *bytes =
            /* NULL if the entry is in a checkpoint. */
            i < held->entries->len ? held->entries->pdata[i] : NULL;
        if (bytes && i == history->entries->len)
            commit(self, at, copy, bytes);
        else if (bytes && !g_bytes_equal(bytes, history->entries->pdata[i]))
            run_trace_breach(self->journal, 1, "%s applied another entry %u than was committed",
                             at->identity->name, i);
    }
    held->applied = applied;
    compare_jobs(self, at, copy, applied);
}

void log_history_on_step(log_history *self, const machine *at, const event *event, effects caused)
{
    const Item *item = event->kind == EVENT_RESTORE ? event->item : NULL;
    if (item && item->item_kind == ITEM_KIND__ENTRY)
        hold(self, at, item->log, item->key, g_bytes_new(item->body.data, item->body.len));
    for (const effect *each = caused.at; each != caused.at + caused.count; each++)
        if (effect_puts(each, ITEM_KIND__ENTRY))
            hold(self, at, each->store.log, each->store.key, g_bytes_ref(each->store.body));
    const Message *heard = event->kind == EVENT_MESSAGE ? event->message : NULL;
    bool by_snapshot = heard && heard->body_case == MESSAGE__BODY_RAFT &&
                       heard->raft->body_case == RAFT__BODY_INSTALL_SNAPSHOT;
    const GPtrArray *replicas = logs_all(node_logs(at->node));
    for (guint i = 0; !item && i < replicas->len; i++)
        follow(self, at, replicas->pdata[i], by_snapshot);
}

static size_t count_lost(const log_history *self, const agent_id *ids, size_t count,
                         uint32_t machines)
{
    size_t lost = 0;
    for (size_t i = 0; i < count; i++)
        lost += log_history_is_lost_machine(self, ids[i]) ||
                machines >> world_find(self->journal->world, ids[i])->index & 1;
    return lost;
}

static bool survives(const log_history *self, const Keepers *keepers, uint32_t machines)
{
    size_t lost = count_lost(self, keepers->voters, keepers->n_voters, machines) +
                  count_lost(self, keepers->learners, keepers->n_learners, machines);
    return lost <= (keepers->n_voters >= 3 ? 1 : 0);
}

bool log_history_can_spare(const log_history *self, uint32_t machines)
{
    FOR_EACH_VALUE (single_log, history, self->logs_by_id) {
        if (history->committed->len &&
            !survives(self, log_history_keepers(self, history->log, UINT64_MAX), machines))
            return false;
        for (guint i = 0; i < history->proposed->len; i++) {
            change open = g_array_index(history->proposed, change, i);
            if (open.index >= history->entries->len &&
                !survives(self, open.entry->keepers, machines))
                return false;
        }
    }
    return true;
}

void log_history_mark_lost_machine(log_history *self, machine *lost)
{
    lost_disk added = {.id = lost->identity->id, .disk = g_steal_pointer(&lost->disk)};
    g_hash_table_add(self->lost_disks, g_memdup2(&added, sizeof added));
}

bool log_history_is_lost_machine(const log_history *self, agent_id id)
{
    return id_table_find(self->lost_disks, id);
}
