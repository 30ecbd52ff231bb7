/* Whether an agent serves a read of an input. It sends only a few large inputs at once, so that
 * each arrives soon and its reader can pass it on. */
#pragma once

#include "core/base/limits.h"

#include <stdbool.h>
#include <stdint.h>

/* Zero has no upload under way. */
typedef struct {
    struct {
        uint64_t reader;
        int64_t until_us;
    } slots[BULKY_AT_ONCE];
} uploads;

typedef struct {
    uint64_t reader;     /* the same for each read of one input by one agent */
    uint64_t size_bytes; /* of the whole input */
    bool is_first;
    bool is_last;
    int64_t sent_us; /* when the bytes that the read asks for will have been sent */
} upload_read;

/* Notes the read, unless it would start one upload too many. */
bool uploads_admit(uploads *self, upload_read read, int64_t now_us);
