/* One real Raft keeper, agent 1, with a disk and a clock. The test plays agents 2 to 5, a message
 * at a time. Only this harness knows the schemas and the functions of Raft.
 *
 * A log is written as text: "1:{123} 1:a 2:- 2:{123+4}". Each entry is its term, a colon, and then
 * a record, "-" for a new leader's empty entry, or keepers: the voters, and any learners after a
 * plus sign. Every string that the harness returns lasts for ever. */
#pragma once

#include "core/base/units.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Longer than any follower waits for a leader that has been silent since the start. */
#define ELECTION_TIMEOUT_US (1400 * MS)

typedef struct test_keeper test_keeper;

/* What is on the keeper's disk at the start. */
typedef struct {
    uint64_t term;
    const char *log;
    uint64_t commit;
    uint32_t checkpoint_entries; /* how often the keeper compacts its log; 0 for the usual */
} keeper_start;

/* In each message, `peer` is the other agent, whether that agent sends or receives it. */

typedef struct {
    uint64_t peer;
    uint64_t term;
    uint64_t last_index;
    uint64_t last_term;
    bool pre_vote;
} vote_request;

typedef struct {
    uint64_t peer;
    uint64_t term;
    bool granted;
    bool pre_vote;
} vote_answer;

typedef struct {
    uint64_t peer;
    uint64_t term;
    uint64_t previous_index;
    uint64_t previous_term;
    const char *entries;
    uint64_t commit;
    bool quiet;
} append_request;

typedef struct {
    uint64_t peer;
    uint64_t term;
    bool matched;
    uint64_t index;
    uint64_t applied;
    bool lacks_output;
} append_answer;

/* Holds one item for each version in (after, through]. */
typedef struct {
    uint64_t peer;
    uint64_t term;
    uint64_t last_index;
    uint64_t last_term;
    const char *keepers;
    uint64_t after;
    uint64_t through;
} snapshot_page;

/* The latest message of each kind that the keeper has sent to one peer. */
typedef struct {
    uint32_t count;  /* of all kinds */
    bool after_sync; /* the very latest message waits for the disk */
    vote_request vote_request;
    vote_answer vote_answer;
    append_request append_request;
    append_answer append_answer;
    snapshot_page snapshot_page;
    bool told_to_campaign;
    bool dismissed;
} sent_messages;

typedef struct {
    uint64_t term;
    uint64_t commit;
    bool leads;
    bool ready;
    bool campaigns;
    bool may_change_keepers;
    const char *keepers;
    const char *log;       /* the entries in its store */
    const char *applied;   /* the records, since it started or was wiped */
    const char *installed; /* the versions of the items that complete snapshots brought */
} keeper_view;

test_keeper *keeper_new(keeper_start start);
void keeper_destroy(test_keeper *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_keeper, keeper_destroy)

/* The leader of term 2, whose log "1:KEEPERS 2:-" is committed and with every keeper. */
test_keeper *keeper_new_leader(const char *keepers);

keeper_view keeper_look(const test_keeper *self);
sent_messages keeper_sent(const test_keeper *self, uint64_t peer);

void keeper_pass(test_keeper *self, int64_t time_us);

/* A crash, which loses the changes that nothing has waited for. */
void keeper_restart(test_keeper *self);

/* While the disk is stalled, a message to the keeper itself that waits for a sync is held. */
void keeper_stall_disk(test_keeper *self, bool stalled);

/* Has gossip show the peer as the living leader in that term, or as dead. */
void keeper_hear_gossip(test_keeper *self, uint64_t peer, uint64_t term, bool alive);

/* Messages to the keeper. The first three return its answer, which is zero if it gives none. */
vote_answer keeper_request_vote(test_keeper *self, vote_request request);
append_answer keeper_append(test_keeper *self, append_request request);
append_answer keeper_install(test_keeper *self, snapshot_page page);
void keeper_answer_vote(test_keeper *self, vote_answer answer);
void keeper_tell_to_campaign(test_keeper *self, uint64_t peer, uint64_t term);
void keeper_tell_dismissed(test_keeper *self, uint64_t peer, uint64_t term, uint64_t index);

/* Answers the latest entries or snapshot sent to the peer, first waiting for a heartbeat if those
 * have had their answer. A term of 0 stands for the keeper's own. */
void keeper_answer_append(test_keeper *self, append_answer answer);

/* Like keeper_answer_append, for a peer whose log matches up to `index`. */
void keeper_acknowledge(test_keeper *self, uint64_t peer, uint64_t index);

/* Delivers the peer's latest answer to entries once more. */
void keeper_repeat_answer(test_keeper *self, uint64_t peer);

/* Waits for a pre-vote, and has every peer grant it and then the vote. */
void keeper_elect(test_keeper *self);

/* What the keeper's own agent may ask of it. */
void keeper_propose(test_keeper *self, const char *record);
void keeper_change_keepers(test_keeper *self, const char *keepers);
void keeper_transfer_leadership(test_keeper *self, uint64_t peer);
void keeper_dismiss(test_keeper *self, uint64_t peer);
void keeper_force_leadership(test_keeper *self);
void keeper_set_idle(test_keeper *self);
void keeper_raise_barrier(test_keeper *self);
bool keeper_has_passed_barrier(const test_keeper *self);
bool keeper_finds_caught_up(const test_keeper *self, uint64_t peer);
