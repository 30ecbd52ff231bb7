#include "core/balancing/fitness.h"

/* A request is priced as a share of a task's time, since every peer that it holds up is one that
 * another agent's task might have had. */
#define PROCESSING_SHARE 0.02
#define TRAVEL_S 0.0002

void fitness_prepare(outlook *self)
{
    self->eligible_count = 0;
    for (uint8_t bit = 0; bit < VIEW_PEERS; bit++) {
        if (!(self->eligible >> bit & 1))
            continue;
        uint32_t place = self->eligible_count++;
        for (; place > 0 &&
               self->prospects[self->fastest_first[place - 1]].task_s > self->prospects[bit].task_s;
             place--)
            self->fastest_first[place] = self->fastest_first[place - 1];
        self->fastest_first[place] = bit;
    }
}

/* Free slots take the first tasks, and the rest queue for all the slots as they come free. */
cost fitness_cost(const outlook *self, bit_vector asked)
{
    cost terms = {0};
    double left = self->waiting;
    double rate = self->standing_rate;
    double slots = self->standing_slots;
    for (uint32_t i = 0; i < self->eligible_count; i++) {
        if (!(asked >> self->fastest_first[i] & 1))
            continue;
        const prospect *peer = &self->prospects[self->fastest_first[i]];
        double taken = MIN(left, 1) * MIN(peer->free_slots, MAX(left, 1));
        left -= taken;
        rate += peer->rate;
        slots += peer->rate * peer->task_s;
        terms.ttpt_s += taken * peer->task_s;
        terms.tmpt_s += PROCESSING_SHARE * self->prospects[self->fastest_first[0]].task_s;
        terms.tmtt_s += TRAVEL_S;
    }
    terms.ttpt_s += left * ((MAX(left, 1) + 1) / 2 + slots) / MAX(rate, 1e-9);
    return terms;
}
