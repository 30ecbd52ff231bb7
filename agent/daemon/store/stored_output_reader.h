/* Reads this agent's copies of long output, and gives out no byte that it has not checked. A stream
 * of more than one chunk is first read whole, on a thread, and compared with the checksum in its
 * result. That scan yields a checksum for each chunk, against which later reads are checked. */
#pragma once

#include "daemon/store/output_store.h"

#include <control.pb-c.h>

typedef enum {
    COPY_SOUND,
    COPY_ABSENT,
    COPY_DAMAGED,
    COPY_UNREADABLE, /* a read failed, and may succeed later */
} copy_state;

/* `bytes` run from the offset to the end of its chunk, if the copy is sound. */
typedef void (*chunk_handler)(void *data, copy_state state, ProtobufCBinaryData bytes);

typedef struct stored_output_reader stored_output_reader;

stored_output_reader *stored_output_reader_new(loop *loop, const output_store *output_store);

/* Finishes the reads first. */
void stored_output_reader_destroy(stored_output_reader *self);

/* Calls back on the loop, perhaps at once; `read` must last until then. For output that was stored
 * with no checksum, only the size is checked. */
void stored_output_reader_read(stored_output_reader *self, const ReadBytes *read,
                               chunk_handler done, void *data);
