#include "daemon/base/event_inbox.h"

#include "core/base/wire_format.h"

typedef struct {
    event event;
    void *message; /* what the event points into, or NULL */
} queued_event;

struct inbox {
    inbox_stepper step;
    void *owner;
    GQueue waiting;
};

inbox *inbox_new(inbox_stepper step, void *owner)
{
    inbox *self = g_new(inbox, 1);
    *self = (inbox){.step = step, .owner = owner};
    return self;
}

static void queued_event_destroy(void *data)
{
    wire_free(((queued_event *)data)->message);
    g_free(data);
}

void inbox_destroy(inbox *self)
{
    if (!self)
        return;
    g_queue_clear_full(&self->waiting, queued_event_destroy);
    g_free(self);
}

void inbox_post_with(inbox *self, event event, void *message)
{
    queued_event queued = {.event = event, .message = message};
    g_queue_push_tail(&self->waiting, g_memdup2(&queued, sizeof queued));
}

void inbox_post(inbox *self, event event)
{
    inbox_post_with(self, event, NULL);
}

void inbox_step_now(inbox *self, const event *event)
{
    self->step(self->owner, event);
}

bool inbox_is_empty(const inbox *self)
{
    return !self->waiting.length;
}

void inbox_step_oldest(inbox *self)
{
    g_assert(self->waiting.length);
    queued_event *oldest = g_queue_pop_head(&self->waiting);
    inbox_step_now(self, &oldest->event);
    queued_event_destroy(oldest);
}
