#include "sim/faults/recording/run_trace.h"

#include "sim/base/protobuf_fields.h"

#include <inttypes.h>
#include <stdio.h>

void run_trace_note(const run_trace *self, const machine *at, const char *format, ...)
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

void run_trace_breach(run_trace *self, int promise, const char *format, ...)
{
    if (self->breach)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    self->breach = g_strdup_printf("promise %d: %s", promise, text);
    run_trace_note(self, NULL, "BROKEN: %s", self->breach);
}

/* Spells an agent's id as its name, and any other id by its last four digits. */
static void spell_id(const run_trace *self, GString *text, uint64_t id)
{
    for (uint32_t i = 0; i < world_size(self->world); i++) {
        if (world_machine(self->world, i)->identity->id == id) {
            g_string_append(text, world_machine(self->world, i)->identity->name);
            return;
        }
    }
    g_string_append_printf(text, "%x", (uint16_t)id);
}

static void spell_message(const run_trace *self, GString *text, const ProtobufCMessage *message);

static void spell_value(const run_trace *self, GString *text, const ProtobufCFieldDescriptor *field,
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
    else if (field->type == PROTOBUF_C_TYPE_BYTES)
        g_string_append_printf(text, "%zuB", ((const ProtobufCBinaryData *)value)->len);
    else if (field->type == PROTOBUF_C_TYPE_UINT64 || field->type == PROTOBUF_C_TYPE_INT64)
        g_string_append_printf(text, "%" PRIu64, *(const uint64_t *)value);
    else
        g_string_append_printf(text, "%d", *(const int32_t *)value);
}

static bool is_blank(const ProtobufCFieldDescriptor *field, field_values values)
{
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF || field->label == PROTOBUF_C_LABEL_REPEATED)
        return !values.count;
    const void *value = values.at;
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return !protobuf_c_message_get_packed_size(*(ProtobufCMessage *const *)value);
    if (field->type == PROTOBUF_C_TYPE_STRING)
        return !**(char *const *)value;
    return memcmp(value, &(uint64_t){0}, MIN(values.size, sizeof(uint64_t))) == 0;
}

static void spell_field(const run_trace *self, GString *text, const ProtobufCMessage *message,
                        const ProtobufCFieldDescriptor *field)
{
    field_values values = field_values_of(message, field);
    if (is_blank(field, values))
        return;
    g_string_append_printf(text, "%s%s=", text->str[text->len - 1] == '{' ? "" : " ", field->name);
    for (size_t i = 0; i < values.count; i++) {
        g_string_append(text, i ? "," : "");
        spell_value(self, text, field, values.at + i * values.size);
    }
}

static void spell_message(const run_trace *self, GString *text, const ProtobufCMessage *message)
{
    g_string_append_c(text, '{');
    for (unsigned i = 0; i < message->descriptor->n_fields; i++)
        spell_field(self, text, message, &message->descriptor->fields[i]);
    g_string_append_c(text, '}');
}

void run_trace_note_message(const run_trace *self, const machine *at, const char *what,
                            const void *message)
{
    if (self->level == TRACE_NOTHING)
        return;
    wire_auto ProtobufCMessage *whole = wire_copy(message);
    g_autoptr(GString) text = g_string_new(NULL);
    spell_message(self, text, whole);
    run_trace_note(self, at, "%s %s", what, text->str);
}
