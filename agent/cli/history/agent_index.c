#include "cli/history/agent_index.h"

#include "common/clock.h"
#include "core/base/ids.h"

/* Each agent that is silent, and not yet known to be down, costs a second or two of this. */
#define PATIENCE_US (6 * SECOND)

struct agent_index {
    Answer *agent_list;
    GPtrArray *agent_infos;
    GHashTable *by_name, *by_id;
};

static void agent_info_destroy(void *data)
{
    g_free(((agent_info *)data)->name);
    g_free(data);
}

static agent_info *find_or_add(agent_index *self, const char *name)
{
    agent_info *known = g_hash_table_lookup(self->by_name, name);
    if (known)
        return known;
    known = g_new(agent_info, 1);
    *known = (agent_info){.index = self->agent_infos->len, .name = g_strdup(name), .slowness = 0};
    g_ptr_array_add(self->agent_infos, known);
    g_hash_table_insert(self->by_name, known->name, known);
    return known;
}

/* a2 comes before a10. Among agents of one name the living come last, and so prevail. */
static int by_name(const void *left, const void *right)
{
    const Member *a = (*(AgentStatus *const *)left)->member;
    const Member *b = (*(AgentStatus *const *)right)->member;
    int order = strverscmp(a->name, b->name);
    return order ? order : (a->health == HEALTH__ALIVE) - (b->health == HEALTH__ALIVE);
}

/* The agent read its clock at some time during the call. */
static void ask_time(agent_info *self, client *agent)
{
    int64_t before_at_us = g_get_real_time();
    wire_auto Answer *answer =
        client_ask(agent, (target){.agent = self->id}, &(Inspect)INSPECT__INIT, 0, NULL);
    if (!answer)
        return;
    int64_t read_at_us = answer->inspection->insight->until_at_us, after_at_us = g_get_real_time();
    self->answered = true;
    if (read_at_us < before_at_us || read_at_us > after_at_us)
        self->ahead_us = read_at_us - (before_at_us + after_at_us) / 2;
}

agent_index *agent_index_add_listing(client *agent, GError **error)
{
    Answer *agent_list = client_list_agents(agent, false, error);
    if (!agent_list)
        return NULL;
    agent_index *self = g_new(agent_index, 1);
    *self = (agent_index){.agent_list = agent_list,
                          .agent_infos = g_ptr_array_new_with_free_func(agent_info_destroy),
                          .by_name = g_hash_table_new(g_str_hash, g_str_equal),
                          .by_id = id_table_new(NULL)};
    qsort(agent_list->agents, agent_list->n_agents, sizeof *agent_list->agents, by_name);
    int64_t wasted_us = 0;
    for (size_t i = 0; i < agent_list->n_agents; i++) {
        Member *member = agent_list->agents[i]->member;
        agent_info *each = find_or_add(self, member->name);
        each->id = member->id;
        each->slots = member->capacity->cpus;
        each->slowness = agent_list->agents[i]->load->slowness;
        g_hash_table_insert(self->by_id, &member->id, each);
        int64_t began_us = clock_now_us();
        if (member->health == HEALTH__ALIVE && wasted_us < PATIENCE_US)
            ask_time(each, agent);
        wasted_us += each->answered ? 0 : clock_now_us() - began_us;
    }
    return self;
}

void agent_index_destroy(agent_index *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->by_id);
    g_hash_table_unref(self->by_name);
    g_ptr_array_unref(self->agent_infos);
    wire_free(self->agent_list);
    g_free(self);
}

uint32_t agent_index_count(const agent_index *self)
{
    return self->agent_infos->len;
}

const agent_info *agent_index_at(const agent_index *self, uint32_t index)
{
    return self->agent_infos->pdata[index];
}

const agent_info *agent_index_named(agent_index *self, const char *name)
{
    return find_or_add(self, name);
}

const agent_info *agent_index_find(const agent_index *self, uint64_t id)
{
    return id_table_find(self->by_id, id);
}
