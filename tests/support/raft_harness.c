#include "tests/support/raft_harness.h"

#include "core/keeping/raft/raft.h"

#include <check.h>

#define SELF 1
#define LAST_AGENT 5
#define LOG_ID 77
#define MAX_ENTRIES 32
#define TICK_US (10 * MS)

typedef struct {
    LogState *state;
    Entry *entries[MAX_ENTRIES + 1]; /* by index */
} stored_log;

typedef struct {
    sent_messages sent;
    uint64_t sent_round;
    Raft *last_answer; /* that the peer gave to entries; NULL if none */
} peer_record;

struct test_keeper {
    context context;
    raft *raft;
    bool idle;
    raft_barrier barrier;
    peer_record peers[LAST_AGENT + 1];

    stored_log written;
    stored_log durable;
    bool disk_stalled;
    GQueue to_self; /* of Message */

    GString *applied;
    GString *staged;
    GString *installed;
};

/* Logs as text. */

static void add_word(GString *text, const char *word)
{
    g_string_append_printf(text, "%s%s", text->len && word[0] ? " " : "", word);
}

static Keepers *parse_keepers(const char *text)
{
    uint64_t voters[LAST_AGENT], learners[LAST_AGENT];
    Keepers keepers = KEEPERS__INIT;
    keepers.voters = voters;
    keepers.learners = learners;
    for (; g_ascii_isdigit(*text); text++)
        voters[keepers.n_voters++] = (uint64_t)(*text - '0');
    for (text += *text == '+'; g_ascii_isdigit(*text); text++)
        learners[keepers.n_learners++] = (uint64_t)(*text - '0');
    return wire_copy(&keepers);
}

static const char *show_keepers(const Keepers *keepers)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < keepers->n_voters; i++)
        g_string_append_printf(text, "%d", (int)keepers->voters[i]);
    for (size_t i = 0; i < keepers->n_learners; i++)
        g_string_append_printf(text, "%s%d", i ? "" : "+", (int)keepers->learners[i]);
    return g_intern_string(text->str);
}

/* Raft never reads a record, so any message with a string will do for one. */
static JobCommand record_of(const char *text)
{
    JobCommand record = JOB_COMMAND__INIT;
    record.reason = (char *)text;
    return record;
}

static const char *show_record(ProtobufCBinaryData packed)
{
    wire_auto JobCommand *record = wire_unpack(&job_command__descriptor, packed.data, packed.len);
    return g_intern_string(record->reason);
}

static Entry *parse_entry(const char *text)
{
    char *colon = NULL;
    Entry entry = ENTRY__INIT;
    entry.term = g_ascii_strtoull(text, &colon, 10);
    const char *body = colon + 1;
    wire_auto Keepers *keepers = body[0] == '{' ? parse_keepers(body + 1) : NULL;
    JobCommand record = record_of(keepers || body[0] == '-' ? "" : body);
    g_autoptr(GBytes) packed = wire_pack(&record);
    entry.keepers = keepers;
    entry.record = wire_view(packed);
    return wire_copy(&entry);
}

static GPtrArray *parse_entries(const char *text)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(wire_free);
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", 0);
    for (char **word = words; *word; word++)
        g_ptr_array_add(entries, parse_entry(*word));
    return entries;
}

/* Passes over NULLs. */
static const char *show_entries(Entry *const *entries, size_t count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const Entry *entry = entries[i];
        if (!entry)
            continue;
        g_string_append_printf(text, "%s%" G_GUINT64_FORMAT ":", text->len ? " " : "", entry->term);
        if (entry->keepers->n_voters)
            g_string_append_printf(text, "{%s}", show_keepers(entry->keepers));
        else
            g_string_append(text, entry->record.len ? show_record(entry->record) : "-");
    }
    return g_intern_string(text->str);
}

/* The state machine, which only notes what it is given. */

static bool machine_apply(void *owner, uint64_t index G_GNUC_UNUSED, ProtobufCBinaryData record)
{
    add_word(((test_keeper *)owner)->applied, show_record(record));
    return false;
}

static void machine_save(void *owner G_GNUC_UNUSED)
{
}

static void machine_receive(void *owner, const Item *item)
{
    g_autofree char *version = g_strdup_printf("%d", (int)item->version);
    add_word(((test_keeper *)owner)->staged, version);
}

static void machine_install(void *owner, bool complete)
{
    test_keeper *self = owner;
    if (complete)
        add_word(self->installed, self->staged->str);
    g_string_truncate(self->staged, 0);
}

static void machine_wipe(void *owner)
{
    test_keeper *self = owner;
    g_string_truncate(self->applied, 0);
    g_string_truncate(self->staged, 0);
    g_string_truncate(self->installed, 0);
}

static bool machine_lacks_output(void *owner G_GNUC_UNUSED)
{
    return false;
}

/* The disk. */

static void erase_entries(stored_log *log, uint64_t first, uint64_t last)
{
    for (uint64_t index = first; index <= MIN(last, MAX_ENTRIES); index++)
        g_clear_pointer(&log->entries[index], wire_free);
}

static void erase_log(stored_log *log)
{
    g_clear_pointer(&log->state, wire_free);
    erase_entries(log, 0, MAX_ENTRIES);
}

static void copy_log(stored_log *to, const stored_log *from)
{
    erase_log(to);
    to->state = from->state ? wire_copy(from->state) : NULL;
    for (size_t index = 0; index <= MAX_ENTRIES; index++)
        to->entries[index] = from->entries[index] ? wire_copy(from->entries[index]) : NULL;
}

static void write_change(test_keeper *self, const store_effect *change)
{
    stored_log *log = &self->written;
    if (change->kind == STORE_ERASE_LOG) {
        erase_log(log);
    } else if (change->kind == STORE_ERASE) {
        erase_entries(log, change->key, change->last_key);
    } else if (change->item_kind == ITEM_KIND__LOG) {
        wire_free(log->state);
        log->state = wire_unpack_bytes(&log_state__descriptor, change->body);
    } else {
        ck_assert_uint_le(change->key, MAX_ENTRIES);
        wire_free(log->entries[change->key]);
        log->entries[change->key] = wire_unpack_bytes(&entry__descriptor, change->body);
    }
    if (!change->lazy)
        copy_log(&self->durable, log);
}

/* The network. */

static void note_sent(peer_record *peer, const Raft *message, const send_effect *send)
{
    sent_messages *sent = &peer->sent;
    sent->count++;
    sent->after_sync = send->after_sync;
    sent->told_to_campaign |= message->body_case == RAFT__BODY_TIMEOUT_NOW;
    sent->dismissed |= message->body_case == RAFT__BODY_DISMISS;
    if (message->body_case == RAFT__BODY_REQUEST_VOTE) {
        sent->vote_request = (vote_request){.peer = send->to,
                                            .term = message->term,
                                            .last_index = message->request_vote->last_index,
                                            .last_term = message->request_vote->last_term,
                                            .pre_vote = message->request_vote->pre_vote};
    } else if (message->body_case == RAFT__BODY_REQUEST_VOTE_RESULT) {
        sent->vote_answer = (vote_answer){.peer = send->to,
                                          .term = message->term,
                                          .granted = message->request_vote_result->granted,
                                          .pre_vote = message->request_vote_result->pre_vote};
    } else if (message->body_case == RAFT__BODY_APPEND_ENTRIES) {
        const AppendEntries *body = message->append_entries;
        peer->sent_round = body->round;
        sent->append_request =
            (append_request){.peer = send->to,
                             .term = message->term,
                             .previous_index = body->previous_index,
                             .previous_term = body->previous_term,
                             .entries = show_entries(body->entries, body->n_entries),
                             .commit = body->commit,
                             .quiet = body->quiet};
    } else if (message->body_case == RAFT__BODY_APPEND_ENTRIES_RESULT) {
        sent->append_answer = (append_answer){.peer = send->to,
                                              .term = message->term,
                                              .matched = message->append_entries_result->matched,
                                              .index = message->append_entries_result->index,
                                              .applied = message->append_entries_result->copied};
    } else if (message->body_case == RAFT__BODY_INSTALL_SNAPSHOT) {
        const Checkpoint *checkpoint = message->install_snapshot->checkpoint;
        peer->sent_round = message->install_snapshot->round;
        sent->snapshot_page = (snapshot_page){.peer = send->to,
                                              .term = message->term,
                                              .last_index = checkpoint->index,
                                              .last_term = checkpoint->term,
                                              .keepers = show_keepers(checkpoint->keepers),
                                              .after = send->payload.after,
                                              .through = send->payload.through};
    }
}

static void route(test_keeper *self, const send_effect *send)
{
    wire_auto Message *message = wire_unpack_bytes(&message__descriptor, send->bytes);
    ck_assert_msg(send->to != SELF || send->after_sync,
                  "a keeper may count its own word only once that is on its disk");
    if (send->to == SELF)
        g_queue_push_tail(&self->to_self, g_steal_pointer(&message));
    else
        note_sent(&self->peers[send->to], message->raft, send);
}

static member *member_of(const test_keeper *self, uint64_t id)
{
    return members_find(self->context.members, id);
}

/* Ticks, and carries out the effects, until the keeper has no more to tell itself. */
static void settle(test_keeper *self)
{
    for (;;) {
        raft_tick(self->raft, !self->idle);
        for (guint i = 0; i < self->context.effects->len; i++) {
            const effect *each = &g_array_index(self->context.effects, effect, i);
            if (each->kind == EFFECT_STORE)
                write_change(self, &each->store);
            else
                route(self, &each->send);
        }
        context_forget_effects(&self->context);
        wire_auto Message *own = self->disk_stalled ? NULL : g_queue_pop_head(&self->to_self);
        if (!own)
            return;
        raft_receive(self->raft, member_of(self, SELF), own->raft, own->payload);
    }
}

static Raft *message_of(uint64_t term, const void *body)
{
    Raft message = RAFT__INIT;
    message.log = LOG_ID;
    message.term = term;
    wire_set_body(&message, body);
    return wire_copy(&message);
}

static void deliver(test_keeper *self, uint64_t peer, uint64_t term, const void *body,
                    const Payload *payload)
{
    wire_auto Raft *message = message_of(term, body);
    raft_receive(self->raft, member_of(self, peer), message, payload);
    settle(self);
}

/* The keeper's life. */

static Member *member_info(uint64_t id, uint32_t version, Health health, Role *role)
{
    Member info = MEMBER__INIT;
    info.id = id;
    info.boot = 1;
    info.version = version;
    info.health = health;
    info.roles = &role;
    info.n_roles = role != NULL;
    return wire_copy(&info);
}

static members *five_members(void)
{
    wire_auto Member *own = member_info(SELF, 1, HEALTH__ALIVE, NULL);
    members *all = members_new(own);
    for (uint64_t id = SELF + 1; id <= LAST_AGENT; id++) {
        wire_auto Member *peer = member_info(id, 1, HEALTH__ALIVE, NULL);
        members_merge(all, peer, 0);
    }
    return all;
}

test_keeper *keeper_new(keeper_start start)
{
    test_keeper *self = g_new(test_keeper, 1);
    *self = (test_keeper){.context = {.id = SELF,
                                      .boot = 1,
                                      .checkpoint_entries = start.checkpoint_entries,
                                      .now_us = MINUTE,
                                      .members = five_members(),
                                      .load = LOAD__INIT,
                                      .effects = g_array_new(FALSE, FALSE, sizeof(effect))},
                          .applied = g_string_new(NULL),
                          .staged = g_string_new(NULL),
                          .installed = g_string_new(NULL)};
    LogState state = LOG_STATE__INIT;
    state.term = start.term;
    state.commit = start.commit;
    self->durable.state = wire_copy(&state);
    g_autoptr(GPtrArray) entries = parse_entries(start.log);
    for (guint i = 0; i < entries->len; i++)
        self->durable.entries[i + 1] = wire_copy(entries->pdata[i]);
    keeper_restart(self);
    return self;
}

test_keeper *keeper_new_leader(const char *keepers)
{
    g_autofree char *log = g_strdup_printf("1:{%s}", keepers);
    test_keeper *self = keeper_new((keeper_start){.term = 1, .log = log, .commit = 1});
    keeper_elect(self);
    for (uint64_t peer = SELF + 1; peer <= LAST_AGENT; peer++)
        if (self->peers[peer].sent_round)
            keeper_acknowledge(self, peer, 2);
    ck_assert(keeper_look(self).ready);
    return self;
}

void keeper_destroy(test_keeper *self)
{
    if (!self)
        return;
    raft_destroy(self->raft);
    for (size_t peer = 0; peer <= LAST_AGENT; peer++)
        wire_free(self->peers[peer].last_answer);
    erase_log(&self->written);
    erase_log(&self->durable);
    g_queue_clear_full(&self->to_self, wire_free);
    g_string_free(self->applied, TRUE);
    g_string_free(self->staged, TRUE);
    g_string_free(self->installed, TRUE);
    g_array_unref(self->context.effects);
    members_destroy(self->context.members);
    g_free(self);
}

void keeper_restart(test_keeper *self)
{
    raft_destroy(self->raft);
    g_queue_clear_full(&self->to_self, wire_free);
    machine_wipe(self);
    copy_log(&self->written, &self->durable);
    self->raft = raft_new(&self->context, LOG_ID,
                          (raft_machine){.owner = self,
                                         .apply = machine_apply,
                                         .save = machine_save,
                                         .receive = machine_receive,
                                         .install = machine_install,
                                         .wipe = machine_wipe,
                                         .lacks_output = machine_lacks_output});
    raft_restore_state(self->raft, self->written.state);
    for (uint64_t index = 1; index <= MAX_ENTRIES; index++)
        if (self->written.entries[index])
            raft_restore_entry(self->raft, index, self->written.entries[index]);
    raft_resume(self->raft);
    settle(self);
}

keeper_view keeper_look(const test_keeper *self)
{
    return (keeper_view){.term = raft_term(self->raft),
                         .commit = raft_applied(self->raft),
                         .leads = raft_is_leading(self->raft),
                         .ready = raft_is_ready(self->raft),
                         .campaigns = raft_is_campaigning(self->raft),
                         .may_change_keepers = raft_may_change_keepers(self->raft),
                         .keepers = show_keepers(raft_keepers(self->raft)),
                         .log = show_entries(self->written.entries, MAX_ENTRIES + 1),
                         .applied = g_intern_string(self->applied->str),
                         .installed = g_intern_string(self->installed->str)};
}

sent_messages keeper_sent(const test_keeper *self, uint64_t peer)
{
    return self->peers[peer].sent;
}

void keeper_pass(test_keeper *self, int64_t time_us)
{
    for (int64_t passed_us = 0; passed_us < time_us; passed_us += TICK_US) {
        self->context.now_us += TICK_US;
        settle(self);
    }
}

void keeper_stall_disk(test_keeper *self, bool stalled)
{
    self->disk_stalled = stalled;
    settle(self);
}

void keeper_hear_gossip(test_keeper *self, uint64_t peer, uint64_t term, bool alive)
{
    Role role = ROLE__INIT;
    role.log = LOG_ID;
    role.term = term;
    wire_auto Member *updates = member_info(peer, member_of(self, peer)->info->version + 1,
                                            alive ? HEALTH__ALIVE : HEALTH__DEAD, &role);
    members_merge(self->context.members, updates, self->context.now_us);
    settle(self);
}

/* Messages to the keeper. */

vote_answer keeper_request_vote(test_keeper *self, vote_request request)
{
    RequestVote body = REQUEST_VOTE__INIT;
    body.last_index = request.last_index;
    body.last_term = request.last_term;
    body.pre_vote = request.pre_vote;
    self->peers[request.peer].sent.vote_answer = (vote_answer){0};
    deliver(self, request.peer, request.term, &body, NULL);
    return self->peers[request.peer].sent.vote_answer;
}

append_answer keeper_append(test_keeper *self, append_request request)
{
    g_autoptr(GPtrArray) entries = parse_entries(request.entries);
    AppendEntries body = APPEND_ENTRIES__INIT;
    body.previous_index = request.previous_index;
    body.previous_term = request.previous_term;
    body.entries = (Entry **)entries->pdata;
    body.n_entries = entries->len;
    body.commit = request.commit;
    body.quiet = request.quiet;
    self->peers[request.peer].sent.append_answer = (append_answer){0};
    deliver(self, request.peer, request.term, &body, NULL);
    return self->peers[request.peer].sent.append_answer;
}

append_answer keeper_install(test_keeper *self, snapshot_page page)
{
    wire_auto Keepers *keepers = parse_keepers(page.keepers);
    Checkpoint checkpoint = CHECKPOINT__INIT;
    checkpoint.index = page.last_index;
    checkpoint.term = page.last_term;
    checkpoint.keepers = keepers;
    InstallSnapshot body = INSTALL_SNAPSHOT__INIT;
    body.after = page.after;
    body.checkpoint = &checkpoint;

    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(wire_free);
    Item item = ITEM__INIT;
    for (item.version = page.after + 1; item.version <= page.through; item.version++)
        g_ptr_array_add(items, wire_copy(&item));
    Payload payload = PAYLOAD__INIT;
    payload.items = (Item **)items->pdata;
    payload.n_items = items->len;
    payload.through = page.through;

    self->peers[page.peer].sent.append_answer = (append_answer){0};
    deliver(self, page.peer, page.term, &body, &payload);
    return self->peers[page.peer].sent.append_answer;
}

void keeper_answer_vote(test_keeper *self, vote_answer answer)
{
    RequestVoteResult body = REQUEST_VOTE_RESULT__INIT;
    body.granted = answer.granted;
    body.pre_vote = answer.pre_vote;
    deliver(self, answer.peer, answer.term, &body, NULL);
}

void keeper_tell_to_campaign(test_keeper *self, uint64_t peer, uint64_t term)
{
    deliver(self, peer, term, &(TimeoutNow)TIMEOUT_NOW__INIT, NULL);
}

void keeper_tell_dismissed(test_keeper *self, uint64_t peer, uint64_t term, uint64_t index)
{
    Dismiss body = DISMISS__INIT;
    body.index = index;
    deliver(self, peer, term, &body, NULL);
}

static bool owes_answer(const peer_record *peer)
{
    return peer->sent_round >
           (peer->last_answer ? peer->last_answer->append_entries_result->round : 0);
}

void keeper_answer_append(test_keeper *self, append_answer answer)
{
    peer_record *peer = &self->peers[answer.peer];
    for (int64_t waited_us = 0; !owes_answer(peer); waited_us += TICK_US) {
        ck_assert_msg(waited_us < SECOND, "agent %d has nothing to answer", (int)answer.peer);
        keeper_pass(self, TICK_US);
    }
    AppendEntriesResult body = APPEND_ENTRIES_RESULT__INIT;
    body.round = peer->sent_round;
    body.matched = answer.matched;
    body.index = answer.index;
    body.copied = answer.applied;
    body.lacks_output = answer.lacks_output;
    wire_free(peer->last_answer);
    peer->last_answer = message_of(answer.term ? answer.term : raft_term(self->raft), &body);
    keeper_repeat_answer(self, answer.peer);
}

void keeper_acknowledge(test_keeper *self, uint64_t peer, uint64_t index)
{
    keeper_answer_append(self, (append_answer){.peer = peer, .matched = true, .index = index});
}

void keeper_repeat_answer(test_keeper *self, uint64_t peer)
{
    raft_receive(self->raft, member_of(self, peer), self->peers[peer].last_answer, NULL);
    settle(self);
}

static void grant_from_all(test_keeper *self, bool pre_vote)
{
    vote_answer answer = {.term = raft_term(self->raft), .granted = true, .pre_vote = pre_vote};
    for (answer.peer = SELF + 1; answer.peer <= LAST_AGENT; answer.peer++)
        keeper_answer_vote(self, answer);
}

void keeper_elect(test_keeper *self)
{
    keeper_pass(self, ELECTION_TIMEOUT_US);
    grant_from_all(self, true);
    grant_from_all(self, false);
    ck_assert(raft_is_leading(self->raft));
}

/* Requests from the keeper's own agent. */

void keeper_propose(test_keeper *self, const char *record)
{
    JobCommand message = record_of(record);
    raft_propose(self->raft, &message);
    settle(self);
}

void keeper_change_keepers(test_keeper *self, const char *keepers)
{
    wire_auto Keepers *parsed = parse_keepers(keepers);
    raft_change_keepers(self->raft, parsed);
    settle(self);
}

void keeper_transfer_leadership(test_keeper *self, uint64_t peer)
{
    raft_transfer_leadership(self->raft, member_of(self, peer));
    settle(self);
}

void keeper_dismiss(test_keeper *self, uint64_t peer)
{
    raft_dismiss(self->raft, member_of(self, peer));
    settle(self);
}

void keeper_force_leadership(test_keeper *self)
{
    raft_force_leader(self->raft);
    settle(self);
}

void keeper_set_idle(test_keeper *self)
{
    self->idle = true;
}

void keeper_raise_barrier(test_keeper *self)
{
    self->barrier = raft_raise_barrier(self->raft);
    settle(self);
}

bool keeper_has_passed_barrier(const test_keeper *self)
{
    return raft_has_passed(self->raft, self->barrier);
}

bool keeper_finds_caught_up(const test_keeper *self, uint64_t peer)
{
    return raft_is_caught_up(self->raft, peer);
}
