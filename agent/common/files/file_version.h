/* Tells one state of a file from another. */
#pragma once

#include <glib.h>
#include <model.pb-c.h>
#include <stdbool.h>

/* Sets *id to that of the stored input which the file's content would be. False, with errno set, if
 * it cannot be read. */
bool version_of_content(int file, uint64_t *id);

/* Remembers the versions of files, so that each is read again only once it has changed. */
GHashTable *version_cache_new(void);

/* Of all the command spec's scripts, as they are now in that directory. 0 if it has none. */
uint64_t version_of_scripts(GHashTable *cache, const CommandSpec *command_spec, int directory);
