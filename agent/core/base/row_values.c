#include "core/base/row_values.h"

#include <string.h>

bool row_take(ProtobufCBinaryData *rows, uint32_t width, ProtobufCBinaryData *row)
{
    ProtobufCBinaryData rest = *rows;
    for (uint32_t column = 0; column < width; column++) {
        uint8_t *end = rest.len ? memchr(rest.data, '\0', rest.len) : NULL;
        if (!end)
            return false;
        rest.len -= (size_t)(end + 1 - rest.data);
        rest.data = end + 1;
    }
    if (row)
        *row = (ProtobufCBinaryData){.len = rows->len - rest.len, .data = rows->data};
    *rows = rest;
    return true;
}
