#include "top/polling/task_migrations.h"

#include "core/base/ids.h"

#define KEPT 200

/* An agent as it last answered. */
typedef struct {
    agent_id id;
    AgentStatus *status; /* NULL if the agent has yet to answer */
} migration_totals;

struct migrations {
    GHashTable *totals;
    GPtrArray *latest;
};

static void migration_totals_destroy(void *data)
{
    wire_free(((migration_totals *)data)->status);
    g_free(data);
}

static void recipient_clear(void *data)
{
    g_free(((recipient *)data)->name);
}

static void migration_destroy(void *data)
{
    migration *self = data;
    g_free(self->giver);
    g_array_unref(self->recipients);
    g_free(self);
}

migrations *migrations_new(void)
{
    migrations *self = g_new(migrations, 1);
    *self = (migrations){.totals = id_table_new(migration_totals_destroy),
                         .latest = g_ptr_array_new_with_free_func(migration_destroy)};
    return self;
}

void migrations_destroy(migrations *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->totals);
    g_ptr_array_unref(self->latest);
    g_free(self);
}

static int most_first(const void *left, const void *right)
{
    const recipient *first = left, *second = right;
    if (first->tasks != second->tasks)
        return first->tasks > second->tasks ? -1 : 1;
    return strverscmp(first->name, second->name);
}

/* `before` is NULL for an agent that has started since. A wiped peer's name can come twice. */
static void compare(migrations *self, const AgentStatus *before, const AgentStatus *now,
                    int64_t at_us)
{
    migration made = {.at_us = at_us,
                      .giver = g_strdup(now->member->name),
                      .tasks = 0,
                      .recipients = g_array_new(FALSE, FALSE, sizeof(recipient))};
    g_array_set_clear_func(made.recipients, recipient_clear);
    for (size_t i = 0; i < now->n_moves; i++) {
        const char *name = now->moves[i]->to;
        uint64_t total = agent_moved(now, name), earlier = before ? agent_moved(before, name) : 0;
        bool named_already = agent_moved(&(AgentStatus){.moves = now->moves, .n_moves = i}, name);
        if (total <= earlier || named_already)
            continue;
        g_array_append_val(made.recipients,
                           ((recipient){.name = g_strdup(name), .tasks = total - earlier}));
        made.tasks += total - earlier;
    }
    g_array_sort(made.recipients, most_first);
    g_ptr_array_insert(self->latest, 0, g_memdup2(&made, sizeof made));
    if (!made.tasks || self->latest->len > KEPT)
        g_ptr_array_remove_index(self->latest, made.tasks ? KEPT : 0);
}

static void follow(migrations *self, const AgentStatus *now, bool first_agent_list, int64_t at_us)
{
    migration_totals *known = id_table_find(self->totals, now->member->id);
    bool is_newcomer = !known && !first_agent_list;
    if (!known) {
        known =
            g_memdup2(&(migration_totals){.id = now->member->id, .status = NULL}, sizeof *known);
        g_hash_table_add(self->totals, known);
    }
    if (!now->with_load)
        return;
    const AgentStatus *before = known->status;
    bool same_boot = before && before->member->boot == now->member->boot;
    if (same_boot && agent_moved(before, NULL) == agent_moved(now, NULL))
        return;
    if (before || is_newcomer)
        compare(self, same_boot ? before : NULL, now, at_us);
    wire_free(known->status);
    known->status = wire_copy(now);
}

void migrations_update(migrations *self, const Answer *agent_list, int64_t at_us)
{
    bool first_agent_list = !g_hash_table_size(self->totals);
    for (size_t i = 0; i < agent_list->n_agents; i++)
        follow(self, agent_list->agents[i], first_agent_list, at_us);
}

const GPtrArray *migrations_latest(const migrations *self)
{
    return self->latest;
}
