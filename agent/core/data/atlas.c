#include "core/data/atlas.h"

#define SURVEY_PEERS 64
#define SURVEY_GAP_US (100 * MS)
#define MOST_MARKS 4096

typedef struct {
    agent_id id;
    uint64_t revision;
    GHashTable *marks;
} chart;

struct atlas {
    context *context;
    GHashTable *charts;
    uint32_t next_position;
    int64_t next_survey_us;
};

static void chart_destroy(void *data)
{
    g_hash_table_unref(((chart *)data)->marks);
    g_free(data);
}

atlas *atlas_new(context *context)
{
    return g_memdup2(&(atlas){.context = context, .charts = id_table_new(chart_destroy)},
                     sizeof(atlas));
}

void atlas_destroy(atlas *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->charts);
    g_free(self);
}

static uint32_t mark_of(const holding *parcel)
{
    return (uint32_t)parcel->name.id;
}

static chart *ensure(atlas *self, const member *agent)
{
    chart *known = id_table_find(self->charts, agent->id);
    if (!known) {
        known = g_memdup2(
            &(chart){.id = agent->id, .revision = 0, .marks = g_hash_table_new(NULL, NULL)},
            sizeof *known);
        g_hash_table_add(self->charts, known);
    }
    return known;
}

void atlas_survey(atlas *self)
{
    context *core = self->context;
    uint32_t peers = members_count(core->members) - 1;
    if (core->now_us < self->next_survey_us)
        return;
    self->next_survey_us = core->now_us + SURVEY_GAP_US;
    for (uint32_t i = 0; i < MIN(peers, SURVEY_PEERS); i++) {
        const member *peer = members_at(core->members, 1 + self->next_position++ % peers);
        const chart *known = id_table_find(self->charts, peer->id);
        Survey survey = SURVEY__INIT;
        survey.revision = known ? known->revision : 0;
        if (member_takes_tasks(peer))
            context_send(core, peer, &survey);
    }
}

void atlas_on_survey(atlas *self, const member *from, const Survey *survey)
{
    uint32_t marks[MOST_MARKS];
    Holdings answer = HOLDINGS__INIT;
    answer.revision = depot_revision(self->context->depot);
    answer.marks = marks;
    if (answer.revision == survey->revision)
        return;
    FOR_EACH_VALUE (holding, each, depot_notable(self->context->depot)) {
        marks[answer.n_marks++] = mark_of(each);
        if (answer.n_marks == MOST_MARKS)
            break;
    }
    context_send(self->context, from, &answer);
}

void atlas_on_holdings(atlas *self, const member *from, const Holdings *holdings)
{
    chart *known = ensure(self, from);
    known->revision = holdings->revision;
    g_hash_table_remove_all(known->marks);
    for (size_t i = 0; i < MIN(holdings->n_marks, MOST_MARKS); i++)
        g_hash_table_add(known->marks, GUINT_TO_POINTER(holdings->marks[i]));
}

void atlas_expect(atlas *self, const member *agent, const holding *parcel)
{
    if (parcel->name.size_bytes < NOTABLE_BYTES || atlas_holds(self, agent, parcel))
        return;
    chart *known = ensure(self, agent);
    if (g_hash_table_size(known->marks) >= 2 * MOST_MARKS)
        g_hash_table_remove_all(known->marks);
    g_hash_table_add(known->marks, GUINT_TO_POINTER(mark_of(parcel)));
    known->revision++; /* so that the next survey puts it right */
}

bool atlas_holds(const atlas *self, const member *agent, const holding *parcel)
{
    const chart *known = id_table_find(self->charts, agent->id);
    return known && g_hash_table_contains(known->marks, GUINT_TO_POINTER(mark_of(parcel)));
}
