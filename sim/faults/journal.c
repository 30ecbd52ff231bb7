#include "sim/faults/journal.h"

#include <inttypes.h>
#include <stdio.h>

void journal_note(const journal *self, const machine *at, const char *format, ...)
{
    if (self->level == TRACE_NOTHING)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    printf("%9.4f  %-3s %s\n", seconds_of(world_now_us(self->world)), at ? at->identity->name : "",
           text);
    fflush(stdout); /* the next step may stop at an assertion */
}

void journal_breach(journal *self, int promise, const char *format, ...)
{
    if (self->breach)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    self->breach = g_strdup_printf("promise %d: %s", promise, text);
    journal_note(self, NULL, "BROKEN: %s", self->breach);
}

/* An agent by its name, and anything else by its last four digits. */
static void spell_id(const journal *self, GString *text, uint64_t id)
{
    for (uint32_t i = 0; i < world_size(self->world); i++) {
        if (world_machine(self->world, i)->identity->id == id) {
            g_string_append(text, world_machine(self->world, i)->identity->name);
            return;
        }
    }
    g_string_append_printf(text, "%x", (uint16_t)id);
}

static void spell_message(const journal *self, GString *text, const ProtobufCMessage *message);

static size_t size_of(ProtobufCType type)
{
    switch (type) {
    case PROTOBUF_C_TYPE_MESSAGE:
    case PROTOBUF_C_TYPE_STRING:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_BYTES: /* its length */
        return sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

static void spell_value(const journal *self, GString *text, const ProtobufCFieldDescriptor *field,
                        const void *value)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        spell_message(self, text, *(ProtobufCMessage *const *)value);
    else if (field->type == PROTOBUF_C_TYPE_STRING)
        g_string_append(text, *(char *const *)value);
    else if (field->type == PROTOBUF_C_TYPE_ENUM)
        g_string_append(
            text,
            protobuf_c_enum_descriptor_get_value(field->descriptor, *(const int *)value)->name);
    else if (field->type == PROTOBUF_C_TYPE_FIXED64)
        spell_id(self, text, *(const uint64_t *)value);
    else if (field->type == PROTOBUF_C_TYPE_FLOAT)
        g_string_append_printf(text, "%.3g", *(const float *)value);
    else if (size_of(field->type) == sizeof(uint64_t))
        g_string_append_printf(text, "%" PRIu64, *(const uint64_t *)value);
    else
        g_string_append_printf(text, "%d", *(const int32_t *)value);
}

static bool is_blank(const ProtobufCFieldDescriptor *field, const void *value)
{
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return !protobuf_c_message_get_packed_size(*(ProtobufCMessage *const *)value);
    if (field->type == PROTOBUF_C_TYPE_STRING)
        return !**(char *const *)value;
    return memcmp(value, &(uint64_t){0}, size_of(field->type)) == 0;
}

static void spell_field(const journal *self, GString *text, const ProtobufCMessage *message,
                        const ProtobufCFieldDescriptor *field)
{
    const char *value = G_STRUCT_MEMBER_P(message, field->offset);
    size_t values = 0;
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        values = G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) == field->id;
    } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        values = G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
        value = G_STRUCT_MEMBER(const char *, message, field->offset);
    } else {
        values = !is_blank(field, value);
    }
    if (values)
        g_string_append_printf(text, "%s%s=", text->str[text->len - 1] == '{' ? "" : " ",
                               field->name);
    for (size_t i = 0; i < values; i++) {
        g_string_append(text, i ? "," : "");
        spell_value(self, text, field, value + i * size_of(field->type));
    }
}

static void spell_message(const journal *self, GString *text, const ProtobufCMessage *message)
{
    g_string_append_c(text, '{');
    for (unsigned i = 0; i < message->descriptor->n_fields; i++)
        spell_field(self, text, message, &message->descriptor->fields[i]);
    g_string_append_c(text, '}');
}

void journal_note_message(const journal *self, const machine *at, const char *what,
                          const void *message)
{
    if (self->level == TRACE_NOTHING)
        return;
    wire_auto ProtobufCMessage *whole = wire_copy(message);
    g_autoptr(GString) text = g_string_new(NULL);
    spell_message(self, text, whole);
    journal_note(self, at, "%s %s", what, text->str);
}
