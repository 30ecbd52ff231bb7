#include "daemon/store/mask_secrets.h"

#include <stdbool.h>

#define SHORTEST_SECRET 4
#define SHORTEST_UNNAMED_SECRET 12

typedef struct {
    const char *name, *value;
    size_t name_length, length;
    bool seen;
} variable;

struct secrets {
    GArray *variables;
};

static bool may_be_secret(variable self)
{
    static const char *const hints[] = {"KEY", "TOKEN", "SECRET", "PASS", "CRED", "AUTH", "_PW"};
    g_autofree char *name = g_ascii_strup(self.name, (gssize)self.name_length);
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        if (strstr(name, hints[i]))
            return self.length >= SHORTEST_SECRET;
    return self.length >= SHORTEST_UNNAMED_SECRET && self.value[0] != '/';
}

static int longest_first(const void *left, const void *right)
{
    size_t a = ((const variable *)left)->length, b = ((const variable *)right)->length;
    return (a < b) - (a > b);
}

static GArray *list_secrets(ProtobufCBinaryData environment)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(variable));
    for (size_t at = 0, length = 0; at < environment.len; at += length + 1) {
        const char *entry = (const char *)environment.data + at;
        length = strnlen(entry, environment.len - at);
        const char *equals = memchr(entry, '=', length);
        if (!equals)
            continue;
        size_t name_length = (size_t)(equals - entry);
        variable each = {.name = entry,
                         .value = equals + 1,
                         .name_length = name_length,
                         .length = length - name_length - 1};
        if (may_be_secret(each))
            g_array_append_val(found, each);
    }
    g_array_sort(found, longest_first);
    return found;
}

/* The length of the secret's value at the start of `text`, or 0. Text that was cut short may end in
 * the middle of the value. */
static size_t match(const variable *secret, const char *text)
{
    size_t length = 0;
    while (length < secret->length && text[length] == secret->value[length])
        length++;
    bool cut = length >= SHORTEST_SECRET && !text[length];
    return length == secret->length || cut ? length : 0;
}

char *secrets_mask(ProtobufCBinaryData environment, const char *text)
{
    g_autoptr(GArray) listed = list_secrets(environment);
    GString *masked = g_string_new(NULL);
    while (*text) {
        const variable *secret = NULL;
        size_t length = 0;
        for (guint i = 0; i < listed->len && !length; i++) {
            secret = &g_array_index(listed, variable, i);
            length = match(secret, text);
        }
        if (length)
            g_string_append_printf(masked, "$%.*s", (int)secret->name_length, secret->name);
        else
            g_string_append_c(masked, *text);
        text += MAX(length, 1);
    }
    return g_string_free(masked, FALSE);
}

secrets *secrets_new(ProtobufCBinaryData environment)
{
    return g_memdup2(&(secrets){.variables = list_secrets(environment)}, sizeof(secrets));
}

void secrets_destroy(secrets *self)
{
    if (self)
        g_array_unref(self->variables);
    g_free(self);
}

void secrets_look_in(secrets *self, ProtobufCBinaryData text)
{
    for (guint i = 0; text.len && i < self->variables->len; i++) {
        variable *each = &g_array_index(self->variables, variable, i);
        each->seen = each->seen || memmem(text.data, text.len, each->value, each->length);
    }
}

GBytes *secrets_seen(const secrets *self)
{
    GString *environment = g_string_new(NULL);
    for (guint i = 0; i < self->variables->len; i++) {
        const variable *each = &g_array_index(self->variables, variable, i);
        if (each->seen)
            g_string_append_c(g_string_append_len(environment, each->name,
                                                  (gssize)(each->name_length + 1 + each->length)),
                              '\0');
    }
    return g_string_free_to_bytes(environment);
}
