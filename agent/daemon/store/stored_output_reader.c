#include "daemon/store/stored_output_reader.h"

#include "common/files/folder_tree.h"
#include "common/files/pack_writer.h"
#include "core/base/task_result.h"
#include "core/base/wire_format.h"
#include "daemon/base/worker_threads.h"

#include <errno.h>

#define THREADS 2

/* A remembered scan takes 8 bytes for each mebibyte of output. */
#define MOST_SCANS 64

typedef struct {
    const ReadBytes *read;
    chunk_handler done;
    void *data;
} output_read;

/* One pass over a whole file. */
typedef struct {
    uint64_t expected; /* the checksum that the file should have */
    int file;
    struct stat seen;
    copy_state state;
    GArray *sums;    /* of a sound file: checksum.sum before each chunk */
    GArray *waiting; /* of output_read; NULL once the scan is over */
} scan;

struct stored_output_reader {
    const output_store *output_store;
    worker_threads *threads;
    GQueue scans; /* the most recently used first */
};

stored_output_reader *stored_output_reader_new(loop *loop, const output_store *output_store)
{
    stored_output_reader *self = g_new(stored_output_reader, 1);
    *self = (stored_output_reader){.output_store = output_store,
                                   .threads = worker_threads_new(loop, THREADS)};
    return self;
}

static void scan_destroy(void *data)
{
    g_array_unref(((scan *)data)->sums);
    g_free(data);
}

void stored_output_reader_destroy(stored_output_reader *self)
{
    if (!self)
        return;
    worker_threads_destroy(self->threads);
    g_queue_clear_full(&self->scans, scan_destroy);
    g_free(self);
}

static uint64_t size_of(const ReadBytes *read)
{
    return blob_stream_bytes(read->blob, read->stream);
}

static uint64_t checksum_of(const ReadBytes *read)
{
    return blob_stream_checksum(read->blob, read->stream);
}

/* `sums` are a scan's, or NULL if the stream has one chunk or no checksum. */
static bool is_right(const ReadBytes *read, uint64_t start, ProtobufCBinaryData chunk,
                     const GArray *sums)
{
    guint number = (guint)(start / CHUNK_BYTES);
    if (chunk.len != MIN(size_of(read) - start, CHUNK_BYTES))
        return false;
    if (!checksum_of(read))
        return true;
    checksum found = {.sum = sums ? g_array_index(sums, uint64_t, number) : 0};
    checksum_add(&found, chunk.data, chunk.len);
    return start + chunk.len == size_of(read)
               ? checksum_value(&found) == checksum_of(read)
               : sums && found.sum == g_array_index(sums, uint64_t, number + 1);
}

static void conclude(output_read asked, copy_state state)
{
    asked.done(asked.data, state, (ProtobufCBinaryData){0});
}

static void serve_chunk(output_read asked, int file, const GArray *sums)
{
    size_t skipped = asked.read->offset % CHUNK_BYTES;
    uint64_t start = asked.read->offset - skipped;
    g_autoptr(GBytes) chunk = chunk_read(file, start);
    ProtobufCBinaryData bytes = chunk ? wire_view(chunk) : (ProtobufCBinaryData){0};
    if (chunk && is_right(asked.read, start, bytes, sums))
        asked.done(asked.data, COPY_SOUND,
                   (ProtobufCBinaryData){.len = bytes.len - skipped, .data = bytes.data + skipped});
    else
        conclude(asked, chunk ? COPY_DAMAGED : COPY_UNREADABLE);
}

static void scan_file(void *data)
{
    scan *self = data;
    checksum found = {0};
    self->state = COPY_UNREADABLE;
    for (uint64_t start = 0; start < (uint64_t)self->seen.st_size; start += CHUNK_BYTES) {
        g_autoptr(GBytes) chunk = chunk_read(self->file, start);
        if (!chunk)
            return;
        g_array_append_val(self->sums, found.sum);
        checksum_add(&found, wire_view(chunk).data, wire_view(chunk).len);
    }
    self->state = checksum_value(&found) == self->expected ? COPY_SOUND : COPY_DAMAGED;
}

static void on_scanned(void *data)
{
    scan *self = data;
    for (guint i = 0; i < self->waiting->len; i++) {
        output_read asked = g_array_index(self->waiting, output_read, i);
        if (self->state == COPY_SOUND)
            serve_chunk(asked, self->file, self->sums);
        else
            conclude(asked, self->state);
    }
    g_clear_pointer(&self->waiting, g_array_unref);
    close(self->file);
}

/* A scan that found a file sound applies to any copy of that output. A scan that found damage
 * applies only until the file changes. */
static bool applies_to(const scan *self, const ReadBytes *read, const struct stat *file)
{
    if (self->expected != checksum_of(read) || self->seen.st_size != file->st_size)
        return false;
    if (self->waiting)
        return self->seen.st_ino == file->st_ino;
    return self->state == COPY_SOUND ||
           (self->state == COPY_DAMAGED && file_is_unchanged(&self->seen, file));
}

static scan *find_scan(stored_output_reader *self, const ReadBytes *read, const struct stat *file)
{
    for (GList *each = self->scans.head; each; each = each->next) {
        if (applies_to(each->data, read, file)) {
            g_queue_unlink(&self->scans, each);
            g_queue_push_head_link(&self->scans, each);
            return each->data;
        }
    }
    return NULL;
}

/* Takes the descriptor. */
static scan *start_scan(stored_output_reader *self, const ReadBytes *read, int file,
                        const struct stat *seen)
{
    while (self->scans.length >= MOST_SCANS && !((scan *)self->scans.tail->data)->waiting)
        scan_destroy(g_queue_pop_tail(&self->scans));
    scan *begun = g_new(scan, 1);
    *begun = (scan){.expected = checksum_of(read),
                    .file = file,
                    .seen = *seen,
                    .sums = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                    .waiting = g_array_new(FALSE, FALSE, sizeof(output_read))};
    g_queue_push_head(&self->scans, begun);
    worker_threads_do(self->threads, scan_file, on_scanned, begun);
    return begun;
}

void stored_output_reader_read(stored_output_reader *self, const ReadBytes *read,
                               chunk_handler done, void *data)
{
    output_read asked = {.read = read, .done = done, .data = data};
    closed_auto int file = output_store_open(self->output_store, read->blob, read->stream);
    struct stat seen;
    if (file < 0 || fstat(file, &seen) != 0) {
        conclude(asked, errno == ENOENT ? COPY_ABSENT : COPY_UNREADABLE);
    } else if ((uint64_t)seen.st_size != size_of(read)) {
        conclude(asked, COPY_DAMAGED);
    } else if (read->offset >= size_of(read)) {
        conclude(asked, COPY_SOUND);
    } else if (size_of(read) <= CHUNK_BYTES || !checksum_of(read)) {
        serve_chunk(asked, file, NULL);
    } else {
        scan *known = find_scan(self, read, &seen);
        if (!known) {
            known = start_scan(self, read, file, &seen);
            file = -1;
        }
        if (known->waiting)
            g_array_append_val(known->waiting, asked);
        else if (known->state == COPY_SOUND)
            serve_chunk(asked, file, known->sums);
        else
            conclude(asked, known->state);
    }
}
