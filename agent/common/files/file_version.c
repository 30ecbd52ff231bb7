#include "common/files/file_version.h"

#include "common/files/content_digest.h"
#include "common/files/pack_writer.h"
#include "core/base/rng.h"
#include "core/base/units.h"

#include <fcntl.h>

/* Reading all of a larger program would delay a task, so its version goes by its size and its two
 * ends. A linker puts a hash of the whole program at the start, and an archive has its checksums at
 * the end. */
#define MOST_READ_BYTES MIB
#define END_BYTES (32 * KIB)

/* Some file systems count whole seconds, so a younger file could change again and look the same. */
#define SETTLED_US (2 * SECOND)

#define MOST_CACHED 256

typedef struct {
    struct stat seen;
    uint64_t version;
} cached;

bool version_of_content(int file, uint64_t *id)
{
    digest content;
    digest_begin(&content);
    char buffer[64 * KIB];
    ssize_t count = -1;
    while (file >= 0 && (count = read(file, buffer, sizeof buffer)) > 0)
        digest_add(&content, buffer, (size_t)count);
    *id = digest_end(&content).id;
    return count == 0;
}

GHashTable *version_cache_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static bool read_version(int file, off_t size_bytes, uint64_t *version)
{
    if ((uint64_t)size_bytes <= MOST_READ_BYTES)
        return version_of_content(file, version);
    uint8_t ends[2 * END_BYTES];
    if (pread(file, ends, END_BYTES, 0) != END_BYTES ||
        pread(file, ends + END_BYTES, END_BYTES, size_bytes - (off_t)END_BYTES) != END_BYTES)
        return false;
    *version =
        (uint64_t)size_bytes ^ fingerprint((ProtobufCBinaryData){.len = sizeof ends, .data = ends});
    return true;
}

/* The file is opened each time, since only an open makes NFS ask its server. 0 if the file is
 * missing. */
static uint64_t version_of_script(GHashTable *cache, int directory, const char *path)
{
    closed_auto int file = openat(directory, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    cached now = {0};
    if (file < 0 || fstat(file, &now.seen) != 0 || !S_ISREG(now.seen.st_mode))
        return 0;
    const cached *known = g_hash_table_lookup(cache, path);
    if (known && known->seen.st_dev == now.seen.st_dev &&
        file_is_unchanged(&known->seen, &now.seen))
        return known->version;
    if (g_hash_table_size(cache) == MOST_CACHED)
        g_hash_table_remove_all(cache);
    if (read_version(file, now.seen.st_size, &now.version) &&
        llabs(g_get_real_time() - file_time_us(now.seen.st_ctim)) > SETTLED_US)
        g_hash_table_insert(cache, g_strdup(path), g_memdup2(&now, sizeof now));
    return now.version;
}

uint64_t version_of_scripts(GHashTable *cache, const ProtobufCBinaryData *paths, size_t count,
                            int directory)
{
    uint64_t version = 0;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = wire_text(paths[i]);
        version = rng_mix(version + version_of_script(cache, directory, path) + 1);
    }
    return version;
}
