/* One attempt, from its spawn until the last process of its tree has gone. */
#pragma once

#include "common/frames.h"
#include "daemon/warden/launch.h"

/* What a warden keeps from one attempt to the next. */
typedef struct {
    int agent;   /* socket */
    int signals; /* signalfd */
    frames inbox;
    const char *spool;
    bool lowered;   /* see priority_lower_session */
    bool dismissed; /* the agent has gone, or the warden has been told to end */
} post;

/* Sends the result to the agent. */
void attempt_run(post *post, launcher *launcher, const Start *start);

/* Reads whatever woke the signal descriptor. */
void post_take_signals(post *self);
