#include "core/balancing/line.h"

line line_new(context *context)
{
    return (line){context, g_array_new(FALSE, FALSE, sizeof(standing_request)), 0};
}

void line_clear(line *self)
{
    g_array_unref(self->requests);
}

standing_request *line_find(const line *self, const member *from)
{
    for (guint i = 0; i < self->requests->len; i++)
        if (line_at(self, i)->from == from)
            return line_at(self, i);
    return NULL;
}

void line_remove(line *self, const member *from)
{
    const standing_request *known = line_find(self, from);
    if (known)
        g_array_remove_index(self->requests, (guint)(known - line_at(self, 0)));
}

standing_request *line_put(line *self, const member *from, const Request *request)
{
    int64_t now_us = self->context->now_us;
    standing_request fresh = {.from = from,
                              .came_us = now_us,
                              .renewal = line_find(self, from),
                              .wants_answer = request->wants_answer,
                              .at_once = request->at_once,
                              .slots = request->slots,
                              .priority = request->priority,
                              .starved = request->starved,
                              .since_us = now_us - request->waited_us + request->handicap_us,
                              .standing = STANDING__MORE};
    line_remove(self, from);
    g_array_append_val(self->requests, fresh);
    return line_at(self, self->requests->len - 1);
}

void line_remove_dead(line *self)
{
    uint64_t revision = members_revision(self->context->members);
    for (guint i = self->requests->len; revision != self->revision && i-- > 0;)
        if (member_is_dead(line_at(self, i)->from))
            g_array_remove_index(self->requests, i);
    self->revision = revision;
}

static bool is_parked(line *self, const standing_request *request, uint64_t ended)
{
    return request->standing != STANDING__MORE && request->ended == ended &&
           !context_due(self->context, request->parked_until_us);
}

static bool goes_before(const standing_request *first, const standing_request *second)
{
    if (first->priority != second->priority)
        return first->priority > second->priority;
    if (first->starved != second->starved)
        return first->starved;
    return first->since_us < second->since_us;
}

standing_request *line_first(line *self, uint64_t ended,
                             bool (*may_accept)(const void *owner, const member *from),
                             const void *owner)
{
    standing_request *first = NULL;
    for (guint i = 0; i < self->requests->len; i++) {
        standing_request *each = line_at(self, i);
        if ((each->standing == STANDING__HOLD || !is_parked(self, each, ended)) &&
            (!first || goes_before(each, first)) && may_accept(owner, each->from))
            first = each;
    }
    return first && is_parked(self, first, ended) ? NULL : first;
}
