#include "cli/history/census.h"

#include "common/clock.h"
#include "core/base/ids.h"

/* Each agent that is silent, and not yet known to be down, costs a second or two of this. */
#define PATIENCE_US (6 * SECOND)

struct census {
    Answer *roll;
    GPtrArray *citizens;
    GHashTable *by_name, *by_id;
};

static void citizen_destroy(void *data)
{
    g_free(((citizen *)data)->name);
    g_free(data);
}

static citizen *enrol(census *self, const char *name)
{
    citizen *known = g_hash_table_lookup(self->by_name, name);
    if (known)
        return known;
    known = g_new(citizen, 1);
    *known = (citizen){self->citizens->len, g_strdup(name), .slowness = 0};
    g_ptr_array_add(self->citizens, known);
    g_hash_table_insert(self->by_name, known->name, known);
    return known;
}

/* a2 comes before a10. Of one name the living come last, and so prevail. */
static int by_name(const void *left, const void *right)
{
    const Member *a = (*(AgentStatus *const *)left)->member;
    const Member *b = (*(AgentStatus *const *)right)->member;
    int order = strverscmp(a->name, b->name);
    return order ? order : (a->health == HEALTH__ALIVE) - (b->health == HEALTH__ALIVE);
}

/* It read its clock at some time during the call. */
static void ask_time(citizen *self, client *agent)
{
    int64_t before_at_us = g_get_real_time();
    wire_auto Answer *answer =
        client_ask(agent, (target){.agent = self->id}, &(Inspect)INSPECT__INIT, 0, NULL);
    if (!answer)
        return;
    int64_t read_at_us = answer->insight->until_at_us, after_at_us = g_get_real_time();
    self->answered = true;
    if (read_at_us < before_at_us || read_at_us > after_at_us)
        self->ahead_us = read_at_us - (before_at_us + after_at_us) / 2;
}

census *census_take(client *agent, GError **error)
{
    Answer *roll = client_roll(agent, false, error);
    if (!roll)
        return NULL;
    census *self = g_new(census, 1);
    *self = (census){roll, g_ptr_array_new_with_free_func(citizen_destroy),
                     g_hash_table_new(g_str_hash, g_str_equal), id_table_new(NULL)};
    qsort(roll->agents, roll->n_agents, sizeof *roll->agents, by_name);
    int64_t wasted_us = 0;
    for (size_t i = 0; i < roll->n_agents; i++) {
        Member *member = roll->agents[i]->member;
        citizen *each = enrol(self, member->name);
        each->id = member->id;
        each->slots = member->capacity->cpus;
        each->slowness = roll->agents[i]->load->slowness;
        g_hash_table_insert(self->by_id, &member->id, each);
        int64_t began_us = clock_now_us();
        if (member->health == HEALTH__ALIVE && wasted_us < PATIENCE_US)
            ask_time(each, agent);
        wasted_us += each->answered ? 0 : clock_now_us() - began_us;
    }
    return self;
}

void census_destroy(census *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->by_id);
    g_hash_table_unref(self->by_name);
    g_ptr_array_unref(self->citizens);
    wire_free(self->roll);
    g_free(self);
}

uint32_t census_count(const census *self)
{
    return self->citizens->len;
}

const citizen *census_at(const census *self, uint32_t index)
{
    return self->citizens->pdata[index];
}

const citizen *census_named(census *self, const char *name)
{
    return enrol(self, name);
}

const citizen *census_find(const census *self, uint64_t id)
{
    return id_table_find(self->by_id, id);
}
