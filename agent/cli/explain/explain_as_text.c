#include "cli/explain/explanation.h"

#include "draw/table_writer.h"
#include "draw/text_format.h"

#include <inttypes.h>
#include <math.h>

/* A longer vector would not fit beside its terms, and a longer list would not be read. */
#define SHOWN_BITS 16
#define LISTED_NAMES 3

typedef struct {
    FILE *to;
    size_t width;
    const AgentStatus *agent;
    const Reasoning *reasoning;
    const Decision *made;
    GString *prose; /* the paragraph in the making */
} explanation_writer;

#define tell(self, ...) g_string_append_printf((self)->prose, __VA_ARGS__)

static void end_paragraph(explanation_writer *self)
{
    g_autofree char *safe = text_printable(self->prose->str, self->prose->len);
    g_autofree char *lines = text_wrap(g_strchomp(safe), self->width);
    if (lines[0])
        fprintf(self->to, "%s\n\n", lines);
    g_string_truncate(self->prose, 0);
}

static void tell_duration(explanation_writer *self, int64_t duration_us)
{
    g_autofree char *duration = text_duration(seconds_of(duration_us));
    tell(self, "%s", duration);
}

/* "a1, a2, a3 and 5 more". */
static void append_names(GString *text, const GPtrArray *names)
{
    guint shown = names->len > LISTED_NAMES + 1 ? LISTED_NAMES : names->len;
    for (guint i = 0; i < shown; i++)
        g_string_append_printf(text, "%s%s",
                               !i                    ? ""
                               : i + 1 == names->len ? " and "
                                                     : ", ",
                               (char *)names->pdata[i]);
    if (shown < names->len)
        g_string_append_printf(text, " and %u more", names->len - shown);
}

static void tell_vql(explanation_writer *self, uint32_t tno, double ptu_s, double vql_s)
{
    tell(self, "Tno %u x Ptu %s s = VQL %s s", tno, text_figure(ptu_s).text,
         text_figure(vql_s).text);
}

static void tell_present(explanation_writer *self)
{
    const AgentStatus *agent = self->agent;
    if (!agent->member->capacity->cpus) {
        tell(self,
             "%s is a guest: it has no slots, and passes what is submitted there to a working "
             "agent. ",
             agent->member->name);
        return;
    }
    tell(self, "%s is %s%s: ", agent->member->name, agent->member->away ? "away, and " : "",
         agent->level);
    tell_vql(self, agent->load->tno, agent->ptu_s, agent->vql_s);
    tell(self, ". Tlow is %s s%s. ", text_figure(agent->t_low_s).text,
         self->reasoning->t_low_fixed ? ", fixed: at that or less it is light"
                                      : ": it is light while a slot is free");
    tell(self, "Tup is %s s, %s. ", text_figure(agent->t_up_s).text,
         self->reasoning->t_up_fixed
             ? "fixed: at that or more it is heavy"
             : "and moves with the tasks that it runs: it is heavy once one has to wait");
}

static void tell_moves(explanation_writer *self, const Answer *agent_list)
{
    g_autoptr(GPtrArray) givers = g_ptr_array_new();
    uint64_t taken = 0, given = agent_moved(self->agent, NULL);
    for (size_t i = 0; i < agent_list->n_agents; i++) {
        uint64_t tasks = agent_moved(agent_list->agents[i], self->agent->member->name);
        taken += tasks;
        if (tasks)
            g_ptr_array_add(givers, agent_list->agents[i]->member->name);
    }
    if (given)
        tell(self, "It has given its peers %" PRIu64 " task%s. ", given, text_plural(given));
    if (taken) {
        tell(self, "It has taken %" PRIu64 " task%s from ", taken, text_plural(taken));
        append_names(self->prose, givers);
        tell(self, ". ");
    }
}

static void tell_abstention(explanation_writer *self, const Answer *agent_list)
{
    const Abstention *passed = self->reasoning->abstention;
    tell(self, "It last looked for %shelp ", self->made->n_fittest ? "more " : "");
    tell_duration(self, passed->age_us);
    tell(self, " ago, and asked no one: ");
    if (passed->standing + 1 >= agent_list->n_agents) {
        tell(self, "%s. ",
             agent_list->n_agents == 1 ? "it has no peers"
                                       : "its requests stood at every peer already");
        return;
    }
    if (passed->standing)
        tell(self, "its requests stood at %u peer%s already, and ", passed->standing,
             text_plural(passed->standing));
    tell(self, "no %speer was %s. ", passed->standing ? "other " : "",
         passed->candidates ? "worth the price of a request"
                            : "up, able to run the tasks, and fast enough to help");
}

static void tell_no_decision(explanation_writer *self, const Answer *agent_list)
{
    tell(self, "It has made no decision since it started, ");
    tell_duration(self, self->reasoning->up_us);
    tell(self, " ago. An agent chooses peers to ask only when it is heavy, or holds tasks that it "
               "cannot run. ");
    if (self->reasoning->abstention->age_us)
        tell_abstention(self, agent_list);
    const AgentStatus *busiest = agent_list->agents[0];
    for (size_t i = 1; i < agent_list->n_agents; i++)
        busiest =
            agent_list->agents[i]->decisions > busiest->decisions ? agent_list->agents[i] : busiest;
    end_paragraph(self);
    if (busiest->decisions)
        tell(self, "For the agent that has decided most: shoal explain %s", busiest->member->name);
}

static void tell_occasion(explanation_writer *self)
{
    const Decision *made = self->made;
    tell(self, "Its latest decision, number %" PRIu64 ", was ", self->agent->decisions);
    tell_duration(self, made->age_us);
    tell(self, " ago. It was %s, with ", level_word(made->load->level));
    tell_vql(self, made->load->tno, made->load->ptu_s, made->load->vql_s);
    tell(self, " against Tlow = %s s and Tup = %s s%s. ", text_figure(made->load->t_low_s).text,
         text_figure(made->load->t_up_s).text,
         made->load->level == LEVEL__LEVEL_HEAVY ? "" : ", but held tasks that it could not run");
    tell(self, "%" PRIu64 " task%s waited, with job %s first in line. ", made->waiting,
         text_plural(made->waiting), made->job);
    if (made->standing)
        tell(self, "Its requests stood at %u peer%s already. ", made->standing,
             text_plural(made->standing));
    tell(self, "It could ask %zu of the %u peer%s in its view", made->n_candidates, made->in_view,
         text_plural(made->in_view));

    if (made->in_view > made->n_candidates + made->standing)
        tell(self, "; others were down, away, too slow or unable to run the tasks");
    tell(self, ".");
}

static void append_peers(GString *text, const char *lead, const Decision *made, uint64_t bits)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < made->n_candidates; i++)
        if (choice_asks(&(Choice){.bits = bits}, i))
            g_ptr_array_add(names, made->candidates[i]->name);
    if (names->len)
        g_string_append_printf(text, "%s%s ", text->len ? "; " : "", lead);
    append_names(text, names);
}

static void add_choice(table *rows, const Decision *made, const Choice *choice)
{
    g_autoptr(GString) vector = g_string_new(NULL);
    for (size_t i = 0; i < made->n_candidates; i++)
        g_string_append_c(vector, choice_asks(choice, i) ? '1' : '0');
    if (made->n_candidates > SHOWN_BITS)
        g_string_printf(vector, "%d of %zu", __builtin_popcountll(choice->bits),
                        made->n_candidates);
    table_text(rows, vector->str);
    table_number(rows, choice->tmpt_s, 4);
    table_number(rows, choice->tmtt_s, 4);
    /* With no one to run them, the tasks' time is a number that stands for infinity. */
    bool ends = choice->ttpt_s < 1e11 || choice->bits;
    int decimals = choice_cost_s(made->fittest[0]) < 100 ? 4 : 1;
    table_number(rows, ends ? choice->ttpt_s : INFINITY, decimals);
    table_number(rows, ends ? choice_cost_s(choice) : INFINITY, decimals);
    uint64_t chosen = made->fittest[0]->bits;
    g_autoptr(GString) change = g_string_new(choice->bits == chosen ? "chosen" : NULL);
    append_peers(change, "with", made, choice->bits & ~chosen);
    append_peers(change, "without", made, chosen & ~choice->bits);
    table_text(rows, change->str);
}

static void tell_fittest(explanation_writer *self)
{
    tell(self, "A vector has a bit for each of those peers, and the fittest costs least. ");
    if (self->reasoning->paper)
        tell(self, "Under the paper's policy, the cost weighs the time to process the requests "
                   "(TMPT), their travel (TMTT), and the queues of the peers asked (TTPT).");
    else
        tell(self, "The cost is the price of the requests (TMPT), their travel (TMTT), and the "
                   "time until each waiting task should have finished, summed (TTPT).");
    end_paragraph(self);
    table *rows = table_new(
        self->to, TABLE_TEXT,
        (const char *[]){"VECTOR", "TMPT/s", "TMTT/s", "TTPT/s", "COST/s", "PEERS", NULL});
    for (size_t i = 0; i < self->made->n_fittest; i++)
        add_choice(rows, self->made, self->made->fittest[i]);
    table_end(rows);
    fputc('\n', self->to);
}

static char *answer_words(const Candidate *peer)
{
    const char *request_state = peer->stands ? "the request stands" : "the request is over";
    double after_ms = (double)peer->response_us / MS;
    g_autofree char *after =
        after_ms < 10 ? g_strdup_printf("%.1f ms", after_ms) : text_duration(after_ms / 1000);
    switch (peer->response) {
    case RESPONSE__RESPONSE_NONE:
        return g_strconcat("no room offered; ", request_state, NULL);
    case RESPONSE__RESPONSE_BUSY:
        return g_strconcat("busy; ", request_state, NULL);
    case RESPONSE__RESPONSE_REFUSED:
        return g_strdup("refused");
    default:
        if (!peer->given)
            return g_strdup_printf("accepted after %s; no task was for it", after);
        return g_strdup_printf("accepted after %s; given %" PRIu64 " task%s", after, peer->given,
                               text_plural(peer->given));
    }
}

static void tell_answers(explanation_writer *self)
{
    const Decision *made = self->made;
    bool paper = self->reasoning->paper;
    size_t asked = (size_t)__builtin_popcountll(made->fittest[0]->bits);
    tell(self, "It asked %zu peer%s. These are the bits in order, with %s:", asked,
         text_plural(asked),
         paper ? "the VQL that it assumed for each, given one more task"
               : "the task time and the free slots that it assumed for each, drawn at random "
                 "around what it knew");
    end_paragraph(self);
    table *rows = table_new(self->to, TABLE_TEXT,
                            paper ? (const char *[]){"PEER", "VQL/s", "ANSWER", NULL}
                                  : (const char *[]){"PEER", "TASK/s", "FREE", "ANSWER", NULL});
    for (size_t i = 0; i < made->n_candidates; i++) {
        const Candidate *peer = made->candidates[i];
        g_autofree char *answer = choice_asks(made->fittest[0], i) ? answer_words(peer) : NULL;
        table_text(rows, peer->name);
        table_number(rows, paper ? peer->vql_s : peer->task_s, 3);
        if (!paper)
            table_number(rows, peer->free_slots, 1);
        table_text(rows, answer ? answer : "not asked");
    }
    table_end(rows);
    fputc('\n', self->to);
}

static void tell_decision(explanation_writer *self, const Answer *agent_list)
{
    tell_occasion(self);
    end_paragraph(self);
    tell_fittest(self);
    tell_answers(self);
    int64_t abstained_us = self->reasoning->abstention->age_us;
    if (abstained_us && abstained_us < self->made->age_us)
        tell_abstention(self, agent_list);
}

char *explanation_text(const Answer *inspected, const Answer *agent_list, size_t width)
{
    char *text = NULL;
    size_t length = 0;
    g_autoptr(GString) prose = g_string_new(NULL);
    const Reasoning *reasoning = inspected->inspection->insight->reasoning;
    explanation_writer self = {.to = open_memstream(&text, &length),
                               .width = width,
                               .agent = inspected->agents[0],
                               .reasoning = reasoning,
                               .made = reasoning->decision,
                               .prose = prose};
    tell_present(&self);
    tell_moves(&self, agent_list);
    end_paragraph(&self);
    (self.made->n_fittest ? tell_decision : tell_no_decision)(&self, agent_list);
    end_paragraph(&self);
    fclose(self.to);
    return g_strchomp(text);
}
