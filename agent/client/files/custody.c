#include "client/files/custody.h"

#include "core/base/ids.h"

bool custody_check(client *agent, const Audit *audit, custody *found, GError **error)
{
    wire_auto Answer *first =
        client_ask(agent, (target){.log = audit->job->log}, audit, USUAL_PATIENCE_US, error);
    if (!first)
        return false;
    const Custody *keepers = first->custody;
    size_t wanted = MIN(keepers->n_keepers, 2), holders = 0, voters = 0, troubled = 0;
    uint64_t most_bytes = 0;
    *found = (custody){0};
    for (size_t i = 0; i < keepers->n_keepers; i++) {
        wire_auto Answer *asked =
            keepers->keepers[i] == first->agent
                ? wire_copy(first)
                : client_ask(agent, (target){.agent = keepers->keepers[i]}, audit, 0, NULL);
        const Custody *its = asked ? asked->custody : NULL;
        if (!its)
            continue;
        holders += its->complete != 0;
        voters += its->complete && i < keepers->voters;
        found->held_bytes = MAX(found->held_bytes, MIN(its->held_bytes, most_bytes));
        most_bytes = MAX(most_bytes, its->held_bytes);
        if (its->trouble[0] && keepers->n_keepers - ++troubled < wanted)
            return fail(error, "the inputs cannot get a second copy: %s", its->trouble);
    }
    found->safe = wanted && holders >= wanted && voters >= keepers->majority;
    return true;
}
