#include "client/files/await_inputs.h"

#include "core/base/ids.h"
#include "core/decisions/seal_job.h"

bool input_status_check(client *agent, const GetInputStatus *status_query, input_status *found,
                        GError **error)
{
    wire_auto Answer *first = client_ask(agent, (target){.log = status_query->job->log},
                                         status_query, USUAL_PATIENCE_US, error);
    if (!first)
        return false;
    const InputStatus *keepers = first->input_status;
    seal_count count = {.from_home = keepers};
    for (size_t i = 0; i < keepers->n_keepers; i++) {
        wire_auto Answer *asked =
            keepers->keepers[i] == keepers->agent
                ? wire_copy(first)
                : client_ask(agent, (target){.agent = keepers->keepers[i]}, status_query, 0, NULL);
        const InputStatus *its = asked ? asked->input_status : NULL;
        if (!its)
            continue;
        seal_count_answer(&count, i, its);
        if (seal_decide(&count) == SEAL_NEVER)
            return fail(error, "the inputs cannot get a second copy: %s", its->trouble);
    }
    *found = (input_status){.safe = seal_decide(&count) == SEAL_NOW,
                            .held_bytes = count.second_most_bytes};
    return true;
}
