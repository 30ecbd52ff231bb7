/* Keeps a job's environment out of text that may be passed around. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>

/* The text, for g_free, with $NAME for each value that may be secret: one whose name says so, or
 * any long one that is not a path. `environment` is NUL-terminated NAME=value strings. */
char *secrets_mask(ProtobufCBinaryData environment, const char *text);

/* The variables that may be secret, and which of their values have been seen. Borrows the
 * environment. */
typedef struct secrets secrets;

secrets *secrets_new(ProtobufCBinaryData environment);
void secrets_destroy(secrets *self);

void secrets_look_in(secrets *self, ProtobufCBinaryData text);

/* The variables whose values secrets_look_in has seen, as an environment. */
GBytes *secrets_seen(const secrets *self);
