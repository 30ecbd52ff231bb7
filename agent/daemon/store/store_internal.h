/* What item_reader.c needs of the store. No file outside this folder may include it. */
#pragma once

#include "daemon/store/database.h"
#include "daemon/store/store.h"

const database *store_database(const store *self);

/* Steps a SQL_READ statement, with the contract of item_reader_next. */
bool store_next(store *self, sqlite3_stmt *read, Item *item, GError **error);
