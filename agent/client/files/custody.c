#include "client/files/custody.h"

#include "core/base/ids.h"
#include "core/decisions/seal.h"

bool custody_check(client *agent, const Audit *audit, custody *found, GError **error)
{
    wire_auto Answer *first =
        client_ask(agent, (target){.log = audit->job->log}, audit, USUAL_PATIENCE_US, error);
    if (!first)
        return false;
    const Custody *keepers = first->custody;
    seal_count count = {.from_home = keepers};
    for (size_t i = 0; i < keepers->n_keepers; i++) {
        wire_auto Answer *asked =
            keepers->keepers[i] == first->agent
                ? wire_copy(first)
                : client_ask(agent, (target){.agent = keepers->keepers[i]}, audit, 0, NULL);
        const Custody *its = asked ? asked->custody : NULL;
        if (!its)
            continue;
        seal_count_answer(&count, i, its);
        if (seal_decide(&count) == SEAL_NEVER)
            return fail(error, "the inputs cannot get a second copy: %s", its->trouble);
    }
    *found =
        (custody){.safe = seal_decide(&count) == SEAL_NOW, .held_bytes = count.second_most_bytes};
    return true;
}
