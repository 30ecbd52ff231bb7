/* Reads this agent's copies of long output, and gives out no byte that it has not checked.
 *
 * A stream of more than one chunk is first read whole, on a thread, against the checksum in its
 * result. That yields a checksum for each chunk, which the reads that follow are held to. */
#pragma once

#include "daemon/store/output_store.h"

#include <control.pb-c.h>

typedef enum {
    COPY_SOUND,
    COPY_ABSENT,
    COPY_DAMAGED,
    COPY_UNREADABLE, /* which may pass */
} copy_state;

/* `bytes` run from the offset to the end of its chunk, if the copy is sound. */
typedef void (*chunk_handler)(void *data, copy_state state, ProtobufCBinaryData bytes);

typedef struct stored_output_reader stored_output_reader;

stored_output_reader *stored_output_reader_new(loop *loop, const output_store *output_store);

/* Finishes the reads first. */
void stored_output_reader_destroy(stored_output_reader *self);

/* Calls back on the loop, perhaps at once; `read` must last until then. Output that was stored
 * with no checksum is held only to its size. */
void stored_output_reader_read(stored_output_reader *self, const ReadBytes *read,
                               chunk_handler done, void *data);
