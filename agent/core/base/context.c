#include "core/base/context.h"

/* Over a longer time, the drift between two clocks would swamp a near link's round trip. */
#define ECHO_US (100 * MS)

bool context_due(context *self, int64_t at_us)
{
    if (at_us <= self->now_us)
        return true;
    self->tick_us = MIN(self->tick_us, at_us);
    return false;
}

void context_emit(context *self, effect emitted)
{
    g_array_append_val(self->effects, emitted);
}

static void effect_clear(effect *self)
{
    if (self->kind == EFFECT_SEND) {
        g_free((char *)self->send.address);
        g_bytes_unref(self->send.bytes);
        spans_clear(&self->send.payload.tasks);
    } else if (self->kind == EFFECT_STORE) {
        g_bytes_unref(self->store.body);
    } else if (self->kind == EFFECT_START) {
        g_bytes_unref(self->attempt.command_spec);
        g_bytes_unref(self->attempt.row);
    }
}

void context_forget_effects(context *self)
{
    for (guint i = 0; i < self->effects->len; i++)
        effect_clear(&g_array_index(self->effects, effect, i));
    g_array_set_size(self->effects, 0);
}

static send_effect *send_message(context *self, agent_id to, const char *address, int64_t echo_us,
                                 const void *body)
{
    Message message = MESSAGE__INIT;
    message.protocol = PROTOCOL_VERSION;
    message.from = self->id;
    message.boot = self->boot;
    message.address = members_self(self->members)->info->address;
    message.to = to;
    message.load = &self->load;
    message.sent_us = self->now_us;
    message.echo_us = echo_us;
    wire_set_body(&message, body);
    send_effect send = {.to = to,
                        .address = g_strdup(address),
                        .bytes = wire_pack(&message),
                        .body = message.body_case};
    context_emit(self, (effect){.kind = EFFECT_SEND, .send = send});
    return &g_array_index(self->effects, effect, self->effects->len - 1).send;
}

send_effect *context_send_to(context *self, agent_id to, const char *address, const void *body)
{
    return send_message(self, to, address, 0, body);
}

send_effect *context_send(context *self, const member *to, const void *body)
{
    int64_t held_us = self->now_us - to->heard_us;
    bool echoes = to->heard_us && held_us <= ECHO_US;
    return send_message(self, to->id, to->info->address, echoes ? to->clock_us + held_us : 0, body);
}

void context_store(context *self, store_effect change)
{
    context_emit(self, (effect){.kind = EFFECT_STORE, .store = change});
}

void context_put(context *self, store_effect place, const void *message)
{
    place.body = wire_pack(message);
    context_store(self, place);
}
