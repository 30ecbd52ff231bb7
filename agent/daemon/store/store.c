/* Each change is executed at once in an open transaction, and also kept in memory until that
 * transaction commits. If a write fails, the transaction is rolled back, and the kept changes are
 * executed again at the next try.
 *
 * A change that is not lazy is committed as soon as no sync is under way, and then synced on a
 * thread. So the changes that come during one sync share the next.
 *
 * Cleanup is done in small steps between commits: first purging the items of removed jobs, and then
 * shrinking the file.
 */
#include "daemon/store/store.h"

#include "core/base/limits.h"
#include "core/base/wire_format.h"
#include "daemon/base/worker_threads.h"
#include "daemon/store/item_storage_rules.h"
#include "daemon/store/store_internal.h"

#include <sys/stat.h>

#define LAZY_US SECOND
#define LAZY_BYTES (2 * MIB)
#define RETRY_US (250 * MS)

/* A removed job's items are purged a few at a time, so that the loop never stalls. */
#define PURGE_GAP_US MS

/* Emptying the write-ahead log syncs on the loop, so it may take only one part in this many of the
 * loop's time. */
#define EMPTYING_SHARE 20

struct store {
    database *database;
    worker_threads *syncer;
    GArray *uncommitted; /* of store_effect, to try again if the transaction fails */
    size_t uncommitted_bytes;
    int64_t commit_us;
    char *failure;
    uint64_t needed; /* marks are counts of commits */
    uint64_t synced;
    uint64_t syncing; /* 0 unless a sync is under way */
    enum {
        CLEAN,
        PURGING,
        SHRINKING
    } cleanup;
    int64_t cleanup_us; /* no cleanup is done before then */
};

static void change_clear(void *data)
{
    g_bytes_unref(((store_effect *)data)->body);
}

store *store_open(loop *loop, const char *directory, bool suspect, GError **error)
{
    database *opened = database_open(directory, suspect, error);
    if (!opened)
        return NULL;
    store *self = g_new(store, 1);
    *self = (store){.database = opened,
                    .syncer = worker_threads_new(loop, 1),
                    .uncommitted = g_array_new(FALSE, FALSE, sizeof(store_effect)),
                    .commit_us = NEVER,
                    .needed = opened->commits,
                    .synced = opened->commits,
                    .cleanup = opened->boot > 1 ? PURGING : CLEAN};
    g_array_set_clear_func(self->uncommitted, change_clear);
    return self;
}

const database *store_database(const store *self)
{
    return self->database;
}

agent_id store_agent_id(const store *self)
{
    return self->database->id;
}

uint32_t store_boot(const store *self)
{
    return self->database->boot;
}

const char *store_set_aside_path(const store *self)
{
    return self->database->set_aside;
}

void store_check_not_deleted(const store *self)
{
    database_check_not_deleted(self->database);
}

static bool put(const database *file, const store_effect *change)
{
    ProtobufCBinaryData body = wire_view(change->body);
    sqlite3_stmt *statement =
        DATABASE_BIND(file, SQL_PUT, change->item_kind, change->log, change->job, change->key,
                      change->version, database_checksum(body));
    sqlite3_bind_blob(statement, 7, body.len ? (void *)body.data : "", (int)body.len,
                      SQLITE_STATIC);
    return database_run(statement);
}

static bool erase_log(const database *file, log_id log)
{
    for (const item_storage_rule *kind = item_kinds; kind < item_kinds + item_kind_count; kind++)
        if (item_kind_is_in_log(kind->item_kind) &&
            !database_run(DATABASE_BIND(file, SQL_ERASE_LOG, kind->item_kind, log)))
            return false;
    return true;
}

static bool erase_job(const database *file, log_id log, job_key job)
{
    for (const item_storage_rule *kind = item_kinds; kind < item_kinds + item_kind_count; kind++)
        if (kind->on_job_removal == REMOVAL_ERASES &&
            !database_run(DATABASE_BIND(file, SQL_ERASE_JOB, kind->item_kind, log, job)))
            return false;
    return database_run(DATABASE_BIND(file, SQL_QUEUE_PURGE, log, job));
}

static bool begin(const database *file)
{
    return !sqlite3_get_autocommit(file->sqlite) || database_run(file->statements[SQL_BEGIN]);
}

static bool execute(store *self, const store_effect *change)
{
    const database *file = self->database;
    if (!begin(file))
        return false;
    if (change->kind == STORE_PUT)
        return put(file, change);
    if (change->kind == STORE_ERASE)
        return database_run(DATABASE_BIND(file, SQL_ERASE, change->item_kind, change->log,
                                          change->job, change->key, change->last_key));
    self->cleanup = PURGING;
    return change->kind == STORE_ERASE_LOG ? erase_log(file, change->log)
                                           : erase_job(file, change->log, change->job);
}

static void note_failure(store *self, bool was_failing)
{
    self->failure = g_strdup_printf("cannot write %s: %s", self->database->path,
                                    database_cause(self->database));
    sqlite3_exec(self->database->sqlite, "ROLLBACK", NULL, NULL, NULL);
    self->commit_us = clock_now_us() + RETRY_US;
    if (!was_failing)
        say("%s; this agent waits until it can", self->failure);
}

static bool execute_uncommitted(store *self)
{
    for (guint i = 0; i < self->uncommitted->len; i++)
        if (!execute(self, &g_array_index(self->uncommitted, store_effect, i)))
            return false;
    return true;
}

bool store_next(store *self, sqlite3_stmt *read, Item *item, GError **error)
{
    if (*error)
        return false;
    if (self->failure)
        return fail(error, "%s", self->failure);
    int code = database_next(read, item);
    if (code == SQLITE_ROW || code == SQLITE_DONE)
        return code == SQLITE_ROW;
    error_set(error, "cannot read %s: %s", self->database->path, database_cause(self->database));
    /* After a failed read, SQLite may have rolled the open transaction back, or may refuse to add
     * to the transaction. */
    sqlite3_exec(self->database->sqlite, "ROLLBACK", NULL, NULL, NULL);
    if (!execute_uncommitted(self))
        note_failure(self, false);
    return false;
}

void store_change(store *self, const store_effect *change)
{
    if (change->body)
        self->uncommitted_bytes += g_bytes_get_size(g_bytes_ref(change->body));
    g_array_append_val(self->uncommitted, *change);
    if (!change->lazy)
        self->needed = self->database->commits + 1;
    if (self->commit_us == NEVER)
        self->commit_us = clock_now_us() + LAZY_US;
    if (!self->failure && !execute(self, change))
        note_failure(self, false);
}

static void commit(store *self)
{
    database *file = self->database;
    g_autofree char *was_failing = g_steal_pointer(&self->failure);
    bool done = begin(file) && (!was_failing || execute_uncommitted(self));
    if (!done || !database_run(DATABASE_BIND(file, SQL_COUNT_COMMIT, file->commits + 1)) ||
        !database_run(file->statements[SQL_COMMIT])) {
        note_failure(self, was_failing);
        return;
    }
    if (was_failing)
        say("the store can be written again");
    file->commits++;
    g_array_set_size(self->uncommitted, 0);
    self->uncommitted_bytes = 0;
    self->commit_us = NEVER;
}

void store_probe(store *self)
{
    commit(self);
}

bool store_sync_now(store *self)
{
    if (self->uncommitted->len)
        commit(self);
    if (!self->failure)
        database_sync(self->database, self->database->commits);
    return !self->failure;
}

void store_close(store *self)
{
    if (!self)
        return;
    worker_threads_destroy(self->syncer);
    if (self->uncommitted->len)
        commit(self);
    database_close(self->database);
    g_array_unref(self->uncommitted);
    g_free(self->failure);
    g_free(self);
}

uint64_t store_needed(const store *self)
{
    return self->needed;
}

uint64_t store_synced(const store *self)
{
    return self->synced;
}

const char *store_failure(const store *self)
{
    return self->failure;
}

void store_empty_journal(store *self)
{
    if (self->cleanup == CLEAN)
        self->cleanup = SHRINKING;
}

uint64_t store_size_bytes(const store *self)
{
    struct stat file = {0};
    stat(self->database->path, &file);
    return (uint64_t)file.st_size;
}

static void sync_on_thread(void *data)
{
    const store *self = data;
    database_sync(self->database, self->syncing);
}

static void on_synced(void *data)
{
    store *self = data;
    self->synced = self->syncing;
    self->syncing = 0;
}

/* Deletes some items of one removed job. Like shrink_some, returns false on an error. */
static bool purge_some(store *self)
{
    const database *file = self->database;
    sqlite3_stmt *to_purge = file->statements[SQL_NEXT_PURGE];
    int code = database_step(to_purge);
    log_id log = (log_id)sqlite3_column_int64(to_purge, 0);
    job_key job = (job_key)sqlite3_column_int64(to_purge, 1);
    sqlite3_reset(to_purge);
    if (code == SQLITE_DONE)
        self->cleanup = SHRINKING;
    if (code != SQLITE_ROW)
        return code == SQLITE_DONE;
    int before = sqlite3_total_changes(file->sqlite);
    for (const item_storage_rule *kind = item_kinds; kind < item_kinds + item_kind_count; kind++)
        if (kind->on_job_removal == REMOVAL_PURGES &&
            !database_run(
                DATABASE_BIND(file, SQL_PURGE, kind->item_kind, log, job, kind->purge_batch)))
            return false;
    return sqlite3_total_changes(file->sqlite) != before ||
           database_run(DATABASE_BIND(file, SQL_END_PURGE, log, job));
}

static int count_row(void *count, int columns G_GNUC_UNUSED, char **values G_GNUC_UNUSED,
                     char **names G_GNUC_UNUSED)
{
    ++*(int *)count;
    return 0;
}

/* Gives free pages back, and at the end empties the write-ahead log, which still holds what was
 * deleted. */
static bool shrink_some(store *self)
{
    sqlite3 *sqlite = self->database->sqlite;
    int freed = 0;
    int code = sqlite3_exec(sqlite, "PRAGMA incremental_vacuum(200)", count_row, &freed, NULL);
    if (!code && freed)
        return true;
    int64_t began_us = clock_now_us();
    if (sqlite3_wal_checkpoint_v2(sqlite, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL))
        return false;
    self->cleanup_us = began_us + EMPTYING_SHARE * (clock_now_us() - began_us);
    self->cleanup = CLEAN;
    return true;
}

static bool clean_up_some(store *self)
{
    return self->cleanup == PURGING ? purge_some(self) : shrink_some(self);
}

int64_t store_tick(store *self)
{
    database *file = self->database;
    int64_t now_us = clock_now_us();
    bool awaited = self->needed > file->commits && !self->syncing;
    bool is_cleanup_due = self->cleanup != CLEAN && now_us >= self->cleanup_us;
    bool pressing = awaited || is_cleanup_due || self->uncommitted_bytes > LAZY_BYTES;
    if (now_us >= self->commit_us || (self->uncommitted->len && pressing && !self->failure))
        commit(self);
    if (!self->syncing && MIN(self->needed, file->commits) > self->synced) {
        self->syncing = file->commits;
        worker_threads_do(self->syncer, sync_on_thread, on_synced, self);
    }
    if (self->cleanup == CLEAN || self->failure)
        return self->commit_us;
    if (is_cleanup_due && !clean_up_some(self))
        self->cleanup_us = now_us + RETRY_US;
    return MIN(self->commit_us, MAX(clock_now_us() + PURGE_GAP_US, self->cleanup_us));
}
