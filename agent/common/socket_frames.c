#include "common/socket_frames.h"

#include "core/base/limits.h"

#include <errno.h>
#include <sys/socket.h>

#define READ_BYTES (32 * KIB)

void frames_clear(frames *self)
{
    g_free(self->data);
    *self = (frames){0};
}

/* The length of the first frame with its header, or of the header alone while it is incomplete. */
static size_t first_length(const frames *self)
{
    uint32_t length = 0;
    if (self->end - self->start >= sizeof length)
        memcpy(&length, self->data + self->start, sizeof length);
    return sizeof length + length;
}

bool frames_read(frames *self, int socket)
{
    if (first_length(self) > MAX_MESSAGE_BYTES)
        return false;
    self->end -= self->start;
    if (self->end)
        memmove(self->data, self->data + self->start, self->end);
    self->start = 0;
    size_t wanted = MAX(first_length(self), self->end + READ_BYTES);
    if (wanted > self->capacity) {
        self->data = g_realloc(self->data, wanted);
        self->capacity = wanted;
    }
    ssize_t count = recv(socket, self->data + self->end, self->capacity - self->end, 0);
    self->end += (size_t)MAX(count, 0);
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

bool frames_take(frames *self, ProtobufCBinaryData *frame)
{
    size_t length = first_length(self);
    if (self->end - self->start < length)
        return false;
    *frame = (ProtobufCBinaryData){.len = length - sizeof(uint32_t),
                                   .data = self->data + self->start + sizeof(uint32_t)};
    self->start += length;
    return true;
}

void frames_append(GByteArray *out, ProtobufCBinaryData frame)
{
    uint32_t length = (uint32_t)frame.len;
    g_byte_array_append(out, (const uint8_t *)&length, sizeof length);
    g_byte_array_append(out, frame.data, length);
}

bool frames_send(int socket, const void *message)
{
    g_autoptr(GBytes) packed = wire_pack(message);
    g_autoptr(GByteArray) out = g_byte_array_new();
    frames_append(out, wire_view(packed));
    for (size_t sent = 0; sent < out->len;) {
        ssize_t count = send(socket, out->data + sent, out->len - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        sent += (size_t)MAX(count, 0);
    }
    return true;
}
