#include "core/decisions/seal_job.h"

#include <glib.h>

void seal_count_answer(seal_count *self, size_t position, const InputStatus *answer)
{
    self->holders += answer->complete != 0;
    self->voting_holders += answer->complete && position < self->from_home->voters;
    self->troubled += answer->trouble[0] != '\0';
    self->second_most_bytes =
        MAX(self->second_most_bytes, MIN(answer->held_bytes, self->most_bytes));
    self->most_bytes = MAX(self->most_bytes, answer->held_bytes);
}

seal_decision seal_decide(const seal_count *self)
{
    size_t wanted = MIN(self->from_home->n_keepers, 2);
    if (self->from_home->n_keepers - self->troubled < wanted)
        return SEAL_NEVER;
    bool safe =
        wanted && self->holders >= wanted && self->voting_holders >= self->from_home->majority;
    return safe ? SEAL_NOW : SEAL_NOT_YET;
}
