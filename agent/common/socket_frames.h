/* Messages on a stream socket, each after its length in four bytes. */
#pragma once

#include "core/base/wire_format.h"

/* Bytes that have been read and not yet taken. A zeroed struct is empty. */
typedef struct {
    uint8_t *data;
    size_t start;
    size_t end;
    size_t capacity;
} frames;

void frames_clear(frames *self);

/* Reads once. False at the end of the stream, on an error, or if a frame is too long. */
bool frames_read(frames *self, int socket);

/* False if no whole frame is there. The frame is valid until the next read. */
bool frames_take(frames *self, ProtobufCBinaryData *frame);

void frames_append(GByteArray *out, ProtobufCBinaryData frame);

/* Blocks until the whole message is sent. */
bool frames_send(int socket, const void *message);
