#include "core/keeping/raft/state.h"

/* A follower that has heard its leader this lately helps no one to unseat it. */
#define LOYALTY_US (ELECTION_US - HEARTBEAT_US)

#define RETRY_US (300 * MS) /* a pre-vote */
#define FIRST_BALLOT_US (100 * MS)
#define MOST_DOUBLINGS 6U

static int64_t after_about(raft *self, int64_t delay_us, int64_t spread_us)
{
    return self->context->now_us + delay_us +
           rng_below(&self->context->random, (uint32_t)spread_us);
}

/* A split vote is tried again quickly, so that a second round still ends within a lease. But votes
 * wait for disks, which may be slow, so each term without a leader doubles the time allowed. */
static int64_t ballot_us(const raft *self)
{
    return FIRST_BALLOT_US << (self->leader ? 0 : MIN(self->fruitless, MOST_DOUBLINGS));
}

void election_postpone(raft *self)
{
    self->election_us = after_about(self, MAX(ELECTION_US, 2 * ballot_us(self)), ELECTION_US / 3);
}

/* While the log is quiet, gossip vouches for the leader. */
static bool rests(const raft *self)
{
    const member *leader = self->quiet ? members_find(self->context->members, self->leader) : NULL;
    const Role *role = leader && member_is_alive(leader) ? member_role(leader, self->log) : NULL;
    return role && role->term == self->term;
}

void election_campaign(raft *self, bool trial)
{
    if (!is_voter(self, self->context->id))
        return;
    if (!trial) {
        raft_enter_term(self, self->term + 1);
        self->voted_for = self->context->id;
        entries_save_state(self, false);
    }
    self->role = trial ? HOPEFUL : CANDIDATE;
    int64_t allowed_us = trial ? RETRY_US : ballot_us(self);
    self->election_us = after_about(self, allowed_us, allowed_us);
    g_array_set_size(self->votes, 0);

    Canvass canvass = CANVASS__INIT;
    canvass.last_index = last_index(self);
    canvass.last_term = term_at(self, canvass.last_index);
    canvass.trial = trial;
    /* It canvasses itself too, so that its own vote counts only once it is on disk. */
    for (size_t i = 0; i < self->keepers->n_voters; i++) {
        const member *voter = members_find(self->context->members, self->keepers->voters[i]);
        if (voter)
            raft_send(self, voter, &canvass)->after_sync = true;
    }
}

static bool is_at_least(const Canvass *canvass, uint64_t term, uint64_t index)
{
    return canvass->last_term > term ||
           (canvass->last_term == term && canvass->last_index >= index);
}

static bool is_loyal(const raft *self, const member *challenger)
{
    if (self->role == LEADER)
        return true;
    return self->leader && challenger->id != self->leader &&
           (self->context->now_us < self->heard_us + LOYALTY_US || rests(self));
}

void election_on_canvass(raft *self, const member *from, const Canvass *canvass)
{
    bool up_to_date = is_at_least(canvass, term_at(self, last_index(self)), last_index(self)) &&
                      is_at_least(canvass, self->floor_term, self->floor_index);
    bool free =
        canvass->trial ? !is_loyal(self, from) : !self->voted_for || self->voted_for == from->id;
    Ballot ballot = BALLOT__INIT;
    ballot.trial = canvass->trial;
    ballot.granted = up_to_date && free;
    if (ballot.granted && !canvass->trial && !self->voted_for) {
        self->voted_for = from->id;
        entries_save_state(self, false);
        election_postpone(self);
    }
    if (self->role == LEADER)
        leader_rouse(self, from->id);
    raft_send(self, from, &ballot)->after_sync = true;
}

void election_on_ballot(raft *self, const member *from, const Ballot *ballot)
{
    if (!ballot->granted || self->role != (ballot->trial ? HOPEFUL : CANDIDATE) ||
        !is_voter(self, from->id) ||
        wire_has_id((agent_id *)(void *)self->votes->data, self->votes->len, from->id))
        return;
    g_array_append_val(self->votes, from->id);
    if (self->votes->len < majority(self))
        return;
    if (ballot->trial)
        election_campaign(self, false);
    else
        leader_begin(self, NULL);
}

void election_tick(raft *self)
{
    if (!is_voter(self, self->context->id))
        return;
    if (rests(self))
        self->election_us = NEVER;
    else if (self->election_us == NEVER)
        self->election_us = after_about(self, 0, RETRY_US);
    if (context_due(self->context, self->election_us)) {
        election_campaign(self, true);
        context_due(self->context, self->election_us);
    }
}
