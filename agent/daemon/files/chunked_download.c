/* Up to WINDOW chunks are requested at a time. They may arrive in any order, but are written in
 * order, one at a time, on a worker thread. After a failure nothing more is requested, and the
 * download ends once every outstanding answer and write has come back. */
#include "daemon/files/chunked_download.h"

#include "common/files/atomic_file.h"
#include "common/files/checksum.h"
#include "common/files/content_digest.h"
#include "core/base/limits.h"
#include "core/base/wire_format.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The credit: this many chunks may be asked for and not yet written. */
#define WINDOW 4
#define PATIENCE_US (10 * SECOND)
#define MOST_TRIES 4

typedef struct {
    downloader *shared;
    const member *source;
    ReadBytes *what;
    uint64_t size_bytes;
    char *path;
    pull_status if_silent;
    download_handler done;
    void *data;

    uint64_t asked; /* `asked` and `written` count chunks */
    uint64_t written;
    Answer *arrived[WINDOW];
    int awaited; /* answers, and the write that is under way */
    bool writing;
    pull_status pull_status;
    bool came_damaged;

    /* Used on the worker thread. */
    int file;
    digest *seen; /* NULL unless the file is an input */
    int failure;
} download;

typedef struct {
    download *parent;
    uint64_t number;
    int tries;
} chunk;

static void proceed(download *self);
static void ask(chunk part);

static size_t length_of(const download *self, uint64_t number)
{
    return MIN(CHUNK_BYTES, self->size_bytes - number * CHUNK_BYTES);
}

static uint64_t count_chunks(const download *self)
{
    return MAX((self->size_bytes + CHUNK_BYTES - 1) / CHUNK_BYTES, 1);
}

static void ignore_answer(void *data G_GNUC_UNUSED, const ProtobufCBinaryData *packed G_GNUC_UNUSED)
{
}

static void ask_source(download *self, int64_t patience_us, relay_handler handler, void *data)
{
    Call call = CALL__INIT;
    call.protocol = CALLS_VERSION;
    wire_set_body(&call, self->what);
    relay_ask(self->shared->relay, self->source->info->address, &call, patience_us, handler, data);
}

/* The status for a chunk that is missing or incomplete. `answer` is NULL if the source was silent.
 */
static pull_status judge(download *self, const Answer *answer)
{
    if (!answer)
        return self->if_silent;
    if (answer->detail_case != ANSWER__DETAIL_READ)
        return PULL_FAILED;
    self->came_damaged |= self->seen && !answer->error[0] && !answer->read->busy;
    return answer->read->busy ? PULL_BUSY : answer->read->no_sound_copy ? PULL_LOST : PULL_FAILED;
}

static void on_chunk(void *data, const ProtobufCBinaryData *packed)
{
    g_autofree chunk *part = data;
    download *self = part->parent;
    wire_auto Answer *answer =
        packed ? wire_unpack(&answer__descriptor, packed->data, packed->len) : NULL;
    self->awaited--;
    if (answer && answer->detail_case == ANSWER__DETAIL_READ && !answer->error[0] &&
        !answer->read->busy && answer->read->data.len == length_of(self, part->number))
        self->arrived[part->number % WINDOW] = g_steal_pointer(&answer);
    else if (!packed && part->number && ++part->tries < MOST_TRIES &&
             !loop_is_stopping(self->shared->loop) && member_is_alive(self->source))
        ask(*part);
    else
        self->pull_status = judge(self, answer);
    proceed(self);
}

static void ask(chunk part)
{
    download *self = part.parent;
    self->what->offset = part.number * CHUNK_BYTES;
    ask_source(self, PATIENCE_US << part.tries, on_chunk, g_memdup2(&part, sizeof part));
    self->awaited++;
}

static void write_chunk(void *data)
{
    download *self = data;
    ProtobufCBinaryData bytes = self->arrived[self->written % WINDOW]->read->data;
    if (!self->written)
        self->file = open(self->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (self->seen)
        digest_add(self->seen, bytes.data, bytes.len);
    if (self->file < 0 || !write_all(self->file, bytes.data, bytes.len))
        self->failure = errno;
    else if (bytes.len == CHUNK_BYTES) /* so that the sync at the end is short */
        sync_file_range(self->file, (off_t)(self->written * CHUNK_BYTES), CHUNK_BYTES,
                        SYNC_FILE_RANGE_WRITE);
}

static void on_written(void *data)
{
    download *self = data;
    wire_free(g_steal_pointer(&self->arrived[self->written++ % WINDOW]));
    self->awaited--;
    self->writing = false;
    self->shared->arriving_bytes += CHUNK_BYTES;
    self->pull_status = self->failure ? PULL_NO_ROOM : self->pull_status;
    proceed(self);
}

static bool is_right(download *self)
{
    content_id wanted = content_id_of(self->what->content_id);
    content_id found = digest_end(self->seen);
    return content_id_equal(&wanted, &found);
}

/* Tells the source that its copy is suspect, so that the source checks and replaces the copy. */
static void report_damage(download *self)
{
    say("%s sent a damaged copy of an input", self->source->info->name);
    self->what->suspect = true;
    ask_source(self, PATIENCE_US, ignore_answer, NULL);
}

static void finish(download *self)
{
    if (self->pull_status == PULL_DONE && self->seen && !is_right(self)) {
        self->pull_status = PULL_FAILED;
        self->came_damaged = true;
    }
    if (self->came_damaged && !loop_is_stopping(self->shared->loop))
        report_damage(self);
    if (self->file >= 0)
        close(self->file);
    if (self->pull_status != PULL_DONE)
        unlink(self->path);
    self->shared->arriving_bytes -= self->written * CHUNK_BYTES;
    self->done(self->data, self->pull_status);
    for (size_t i = 0; i < WINDOW; i++)
        wire_free(self->arrived[i]);
    wire_free(self->what);
    free(self->seen);
    g_free(self->path);
    g_free(self);
}

/* The window opens once the first chunk is in, so that a refusal costs one message. */
static void proceed(download *self)
{
    self->pull_status = loop_is_stopping(self->shared->loop) ? PULL_FAILED : self->pull_status;
    uint64_t credit = self->written || self->arrived[0] ? self->written + WINDOW : 1;
    while (self->pull_status == PULL_DONE && self->asked < MIN(credit, count_chunks(self)))
        ask((chunk){.parent = self, .number = self->asked++, .tries = 0});
    if (self->pull_status == PULL_DONE && !self->writing && self->arrived[self->written % WINDOW]) {
        self->writing = true;
        self->awaited++;
        worker_threads_do(self->shared->writers, write_chunk, on_written, self);
    }
    if (!self->awaited)
        finish(self);
}

void download_start(downloader *shared, const member *source, const download_file *file,
                    download_handler done, void *data)
{
    download *self = g_new(download, 1);
    *self = (download){.shared = shared,
                       .source = source,
                       .what = wire_copy(file->read),
                       .size_bytes = file->size_bytes,
                       .path = g_strdup(file->path),
                       .if_silent = file->if_silent,
                       .done = done,
                       .data = data,
                       .pull_status = PULL_DONE,
                       .file = -1};
    if (self->what->content_id->digest.len) {
        self->seen = aligned_alloc(_Alignof(digest), sizeof(digest));
        digest_begin(self->seen);
    }
    proceed(self);
}
