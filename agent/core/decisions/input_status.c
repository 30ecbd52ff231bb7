#include "core/decisions/input_status.h"

static void list_living(const members *all, const agent_id *ids, size_t count, GArray *living)
{
    for (size_t i = 0; i < count; i++)
        if (members_find(all, ids[i]) && member_is_alive(members_find(all, ids[i])))
            g_array_append_val(living, ids[i]);
}

static char *describe_trouble(const member *keeper, input_availability state)
{
    if (state == INPUT_IS_HERE || state == INPUT_IS_COMING)
        return g_strdup("");
    return g_strconcat(keeper->info->name,
                       state == INPUT_HAS_NO_ROOM ? " has no room on its disk" : " cannot get them",
                       NULL);
}

InputStatus *input_status_of(const logs *kept, const members *all, log_id log, job_key job,
                             uint32_t tasks)
{
    const replica *copy = logs_find(kept, log);
    const manifest *inputs =
        copy ? manifests_find(job_table_manifests(copy->job_table), job) : NULL;
    if (!inputs)
        return NULL;
    const Keepers *keepers = raft_keepers(copy->raft);
    g_autoptr(GArray) living = g_array_new(FALSE, FALSE, sizeof(agent_id));
    g_autofree char *trouble = describe_trouble(members_self(all), manifest_state(inputs));
    InputStatus status = INPUT_STATUS__INIT;
    status.held_bytes = manifest_held_bytes(inputs);
    status.complete = manifest_state(inputs) == INPUT_IS_HERE && manifest_tasks(inputs) == tasks;
    status.trouble = trouble;
    status.majority = (uint32_t)keepers->n_voters / 2 + 1;
    list_living(all, keepers->voters, keepers->n_voters, living);
    status.voters = living->len;
    list_living(all, keepers->learners, keepers->n_learners, living);
    status.keepers = (agent_id *)(void *)living->data;
    status.n_keepers = living->len;
    return wire_copy(&status);
}
