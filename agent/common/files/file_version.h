/* Tells one state of a file from another. */
#pragma once

#include <glib.h>
#include <model.pb-c.h>
#include <stdbool.h>

/* Sets *id to the `id` of the content_id that the file would have as a stored input. False, with
 * errno set, if the file cannot be read. */
bool version_of_content(int file, uint64_t *id);

/* Remembers the versions of files, so that each is read again only once it has changed. */
GHashTable *version_cache_new(void);

/* One version for all the scripts, as they are now in the directory. 0 if there are
 * no scripts. */
uint64_t version_of_scripts(GHashTable *cache, const ProtobufCBinaryData *paths, size_t count,
                            int directory);
