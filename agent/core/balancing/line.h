/* The requests that stand at this agent, its own among them: one from each agent at most. They are
 * served by priority, then those for a job with no task out, then the longest waiting. */
#pragma once

#include "core/context.h"

typedef struct {
    const member *from;
    int64_t came_us;
    bool renewal; /* it replaced another */
    bool wants_answer;
    bool at_once;
    bool answered;  /* with an accept, a busy, or silence */
    uint32_t slots; /* that it could fill; 0 if there is no telling */

    /* Its claim. */
    int32_t priority;
    bool starved;
    int64_t since_us;

    /* LATER and HOLD park it, until an attempt has ended or the time has come. */
    Standing standing;
    uint64_t ended;
    int64_t parked_until_us;
} standing_request;

typedef struct {
    context *context;
    GArray *requests;
    uint64_t revision; /* of the members, when it last looked for the dead */
} line;

line line_new(context *context);
void line_clear(line *self);

/* Valid until the line changes. */
static inline standing_request *line_at(const line *self, guint position)
{
    return &g_array_index(self->requests, standing_request, position);
}

/* NULL if none stands. */
standing_request *line_find(const line *self, const member *from);

/* Replaces any earlier request from the same agent. */
standing_request *line_put(line *self, const member *from, const Request *request);
void line_remove(line *self, const member *from);
void line_remove_dead(line *self);

/* The request to accept next, among those that `may_accept`, after so many attempts have ended.
 * NULL if there is none, or if it is parked and the room is being saved for it. */
standing_request *line_first(line *self, uint64_t ended,
                             bool (*may_accept)(const void *owner, const member *from),
                             const void *owner);
