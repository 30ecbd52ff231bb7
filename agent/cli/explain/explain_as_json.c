#include "cli/explain/explanation.h"

static json_t *name_json(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return json_string(valid);
}

static json_t *load_json(const LoadReading *load, const char *level)
{
    return json_pack("{s:I, s:f, s:f, s:f, s:f, s:s}", "tno", (json_int_t)load->tno, "ptu_s",
                     load->ptu_s, "vql_s", load->vql_s, "t_low_s", load->t_low_s, "t_up_s",
                     load->t_up_s, "level", level);
}

static json_t *choice_json(const Decision *made, const Choice *choice)
{
    json_t *peers = json_array();
    for (size_t i = 0; i < made->n_candidates; i++)
        if (choice_asks(choice, i))
            json_array_append_new(peers, name_json(made->candidates[i]->name));
    return json_pack("{s:o, s:f, s:f, s:f, s:f}", "peers", peers, "tmpt_s", choice->tmpt_s,
                     "tmtt_s", choice->tmtt_s, "ttpt_s", choice->ttpt_s, "cost_s",
                     choice_cost_s(choice));
}

static json_t *candidate_json(const Candidate *peer, bool asked)
{
    static const char *const answers[] = {[RESPONSE__RESPONSE_BUSY] = "busy",
                                          [RESPONSE__RESPONSE_REFUSED] = "refused",
                                          [RESPONSE__RESPONSE_ACCEPTED] = "accepted"};
    return json_pack("{s:o, s:f, s:f, s:f, s:b, s:s?, s:o?, s:I, s:b}", "name",
                     name_json(peer->name), "task_s", peer->task_s, "free_slots", peer->free_slots,
                     "vql_s", peer->vql_s, "asked", asked, "answer", answers[peer->response],
                     "answer_s", peer->response ? json_real(seconds_of(peer->response_us)) : NULL,
                     "given", (json_int_t)peer->given, "stands", peer->stands);
}

static json_t *decision_json(const Decision *made)
{
    if (!made->n_fittest)
        return NULL;
    json_t *fittest = json_array(), *candidates = json_array();
    for (size_t i = 0; i < made->n_fittest; i++)
        json_array_append_new(fittest, choice_json(made, made->fittest[i]));
    for (size_t i = 0; i < made->n_candidates; i++)
        json_array_append_new(
            candidates, candidate_json(made->candidates[i], choice_asks(made->fittest[0], i)));
    return json_pack("{s:f, s:o, s:s, s:I, s:i, s:i, s:o, s:o}", "age_s", seconds_of(made->age_us),
                     "load", load_json(made->load, level_word(made->load->level)), "job", made->job,
                     "waiting", (json_int_t)made->waiting, "in_view", made->in_view, "standing",
                     made->standing, "fittest", fittest, "candidates", candidates);
}

static json_t *abstention_json(const Abstention *passed)
{
    if (!passed->age_us)
        return NULL;
    return json_pack("{s:f, s:i, s:i}", "age_s", seconds_of(passed->age_us), "standing",
                     passed->standing, "candidates", passed->candidates);
}

json_t *explanation_json(const Answer *inspected)
{
    const AgentStatus *agent = inspected->agents[0];
    const Reasoning *reasoning = inspected->inspection->insight->reasoning;
    LoadReading now = {.tno = agent->load->tno,
                       .ptu_s = agent->ptu_s,
                       .vql_s = agent->vql_s,
                       .t_low_s = agent->t_low_s,
                       .t_up_s = agent->t_up_s};
    return json_pack("{s:o, s:s, s:o, s:I, s:o?, s:o?}", "name", name_json(agent->member->name),
                     "policy", reasoning->paper ? "paper" : "adaptive", "load",
                     load_json(&now, agent->level), "decisions", (json_int_t)agent->decisions,
                     "decision", decision_json(reasoning->decision), "abstention",
                     abstention_json(reasoning->abstention));
}
