/* Which fields of an Answer belong to which call. */
#pragma once

#include <control.pb-c.h>
#include <stdbool.h>

/* Whether the answer is a failure and nothing more, or else a success with the detail that the call
 * must get and no field that belongs to another call. For a failure, `call` may be NULL. */
bool answer_has_shape(const Answer *answer, const Call *call);
