/* Changes to an agent's items, committed in groups. Reads see a change at once; it is durable once
 * a sync that began after it has ended. */
#pragma once

#include "daemon/base/loop.h"
#include "daemon/store/database.h"

typedef struct store store;

store *store_open(loop *loop, const char *directory, bool suspect, GError **error);
void store_close(store *self);

/* For reading. */
const database *store_database(const store *self);

/* The next row of a SQL_READ statement, valid until the one after. False at the end, and on an
 * error, which the caller must tell apart. `*error` may be set already, and then nothing is read.
 */
bool store_next(store *self, sqlite3_stmt *read, Item *item, GError **error);

void store_change(store *self, const store_effect *change);

/* Marks stand for points in the order of changes. These are the mark of the last change that is not
 * lazy, and of the last that is durable. */
uint64_t store_needed(const store *self);
uint64_t store_synced(const store *self);

/* Waits for every change so far to be durable. False if they cannot be written. */
bool store_sync_now(store *self);

/* Why changes cannot be written, or NULL if they can. They are kept, and tried again. Meanwhile
 * reads miss them, so the core must not be stepped. */
const char *store_failure(const store *self);

/* Writes now, with no sync, so that store_failure is up to date. Call it between steps. */
void store_probe(store *self);

/* Soon rids SQLite's log of what has been deleted or replaced so far. */
void store_empty_journal(store *self);

uint64_t store_size_bytes(const store *self);

/* Call it between steps of the core. It starts a sync if one is needed. */
int64_t store_tick(store *self);
