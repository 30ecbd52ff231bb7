/* An agent's load and its latest balancing decision, for people and for scripts. `inspected` is
 * that agent's answer to an Inspect with reasoning. */
#pragma once

#include "client/pool/agent_display.h"

#include <jansson.h>

/* Printable lines, for g_free, with the prose wrapped to `width`. `agent_list` must include the
 * agents' loads. */
char *explanation_text(const Answer *inspected, const Answer *agent_list, size_t width);

json_t *explanation_json(const Answer *inspected);

static inline const char *level_word(Level level)
{
    return level == LEVEL__LEVEL_HEAVY    ? "heavy"
           : level == LEVEL__LEVEL_MIDDLE ? "middle"
                                          : "light";
}

static inline bool choice_asks(const Choice *self, size_t candidate)
{
    return candidate < 64 && self->bits >> candidate & 1;
}

static inline double choice_cost_s(const Choice *self)
{
    return (double)self->tmpt_s + self->tmtt_s + self->ttpt_s;
}
