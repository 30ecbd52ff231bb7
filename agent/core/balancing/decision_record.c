#include "core/balancing/decision_record.h"

static uint64_t moved_to(const contact *peer)
{
    return peer->moved[0] + peer->moved[1];
}

void decision_record(decision *self, const peer_window *peers, const fitness_input *input,
                     bit_vector chosen)
{
    self->in_view = peers->count;
    self->chosen = chosen;
    self->fitness_input = *input;
    memcpy(self->peers, peers->peers, peers->count * sizeof *peers->peers);
    for (; chosen; chosen &= chosen - 1) {
        uint32_t bit = lowest_bit(chosen);
        self->sent_requests[bit] = (sent_request){.moved_before = moved_to(self->peers[bit])};
    }
}

void decision_hear(decision *self, const contact *from, reply_kind reply, int64_t now_us)
{
    for (bit_vector left = self->chosen; left; left &= left - 1) {
        if (self->peers[lowest_bit(left)] != from)
            continue;
        sent_request *made = &self->sent_requests[lowest_bit(left)];
        if (made->reply != reply && made->reply != REPLY_ACCEPTED)
            *made = (sent_request){
                .reply = reply, .replied_us = now_us, .moved_before = made->moved_before};
        return;
    }
}

uint64_t decision_moved(const decision *self, uint32_t bit)
{
    return moved_to(self->peers[bit]) - self->sent_requests[bit].moved_before;
}
