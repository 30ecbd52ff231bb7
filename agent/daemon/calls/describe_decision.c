#include "daemon/calls/describe_decision.h"

#include "common/clock.h"

#define FITTEST 5

static LoadReading describe_load_reading(load_reading then)
{
    LoadReading reading = LOAD_READING__INIT;
    reading.tno = then.tno;
    reading.ptu_s = (float)then.ptu_s;
    reading.vql_s = (float)then.vql_s;
    reading.t_low_s = (float)then.t_low_s;
    reading.t_up_s = (float)then.t_up_s;
    reading.level = describe_level((int)then.level);
    return reading;
}

static Candidate describe_candidate(const decision *made, uint32_t bit)
{
    static const Response responses[] = {[REPLY_NONE] = RESPONSE__RESPONSE_NONE,
                                         [REPLY_BUSY] = RESPONSE__RESPONSE_BUSY,
                                         [REPLY_REFUSED] = RESPONSE__RESPONSE_REFUSED,
                                         [REPLY_ACCEPTED] = RESPONSE__RESPONSE_ACCEPTED};
    const peer_estimate *seen = &made->fitness_input.peer_estimates[bit];
    const sent_request *sent = &made->sent_requests[bit];
    Candidate candidate = CANDIDATE__INIT;
    candidate.name = made->peers[bit]->member->info->name;
    candidate.task_s = (float)seen->task_s;
    candidate.free_slots = (float)MAX(seen->free_slots, 0);
    candidate.vql_s = (float)seen->vql_s;
    if (made->chosen & bit_at(bit)) {
        candidate.response = responses[sent->reply];
        candidate.response_us = sent->reply == REPLY_NONE ? 0 : sent->replied_us - made->at_us;
        candidate.given = decision_moved(made, bit);
        candidate.stands = made->peers[bit]->asked;
    }
    return candidate;
}

/* The bits of the Choice number only the eligible peers, skipping those that could not be asked. */
static Choice describe_choice(const fitness_input *input, bit_vector vector)
{
    terms each = fitness_terms(input, vector);
    Choice choice = CHOICE__INIT;
    for (; vector; vector &= vector - 1)
        choice.bits |= bit_at(bits_set(input->eligible & (bit_at(lowest_bit(vector)) - 1)));
    choice.tmpt_s = (float)each.tmpt_s;
    choice.tmtt_s = (float)each.tmtt_s;
    choice.ttpt_s = (float)CLAMP(each.ttpt_s, 0, G_MAXFLOAT);
    return choice;
}

static Decision *describe_decision(const balancer *balancer, int64_t now_us)
{
    const decision *made = giver_decision(balancer_giver(balancer));
    if (!made->at_us)
        return NULL;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    for (bit_vector left = made->fitness_input.eligible; left; left &= left - 1) {
        Candidate each = describe_candidate(made, lowest_bit(left));
        g_ptr_array_add(candidates, g_memdup2(&each, sizeof each));
    }
    g_autoptr(GPtrArray) fittest = g_ptr_array_new_with_free_func(g_free);
    bit_vector vectors[FITTEST];
    for (uint32_t i = 0, count = giver_rank(balancer_giver(balancer), vectors, FITTEST); i < count;
         i++) {
        Choice each = describe_choice(&made->fitness_input, vectors[i]);
        g_ptr_array_add(fittest, g_memdup2(&each, sizeof each));
    }
    LoadReading load = describe_load_reading(balancer_load_reading_at_decision(balancer));
    Decision described = DECISION__INIT;
    described.age_us = now_us - made->at_us;
    described.load = &load;
    described.job = (char *)made->job.text;
    described.waiting = (uint64_t)made->fitness_input.waiting;
    described.in_view = made->in_view;
    described.standing = made->standing;
    described.candidates = (Candidate **)candidates->pdata;
    described.n_candidates = candidates->len;
    described.fittest = (Choice **)fittest->pdata;
    described.n_fittest = fittest->len;
    return wire_copy(&described);
}

Reasoning *describe_reasoning(const node *node, int64_t started_us)
{
    const balancer *balancer = node_balancer(node);
    const policy *policy = balancer_policy(balancer);
    int64_t now_us = clock_now_us();
    abstention passed = giver_abstention(balancer_giver(balancer));
    Abstention abstained = ABSTENTION__INIT;
    abstained.age_us = passed.at_us ? MAX(now_us - passed.at_us, 1) : 0;
    abstained.standing = passed.standing;
    abstained.candidates = passed.eligible;

    wire_auto Decision *latest = describe_decision(balancer, now_us);
    Reasoning reasoning = REASONING__INIT;
    reasoning.paper = policy->kind == POLICY_PAPER;
    reasoning.t_low_fixed = policy->t_low_s >= 0;
    reasoning.t_up_fixed = policy->t_up_s >= 0;
    reasoning.up_us = now_us - started_us;
    reasoning.decision = latest;
    reasoning.abstention = &abstained;
    return wire_copy(&reasoning);
}
