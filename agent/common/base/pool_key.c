#include "common/base/pool_key.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "shoal-key-1:"

static void fill_at_random(void *bytes, size_t length)
{
    int failed = getentropy(bytes, length);
    g_assert(!failed); /* only before Linux 3.17 */
}

uint64_t random_id(void)
{
    uint64_t id = 0;
    while (!id)
        fill_at_random(&id, sizeof id);
    return id;
}

bool key_generate(const char *path, GError **error)
{
    pool_key key;
    fill_at_random(key.secret, sizeof key.secret);
    g_autofree char *text = g_base64_encode(key.secret, sizeof key.secret);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = file >= 0 && dprintf(file, PREFIX "%s\n", text) > 0 && fsync(file) == 0;
    if (!written)
        error_set_errno(error, "cannot create the key file %s", path);
    if (file >= 0)
        close(file);
    return written;
}

bool key_load(const char *path, pool_key *key, GError **error)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return fail_errno(error, "cannot read the key file %s", path);
    g_autofree char *text = NULL;
    if (file.st_size < 1024 && S_ISREG(file.st_mode) &&
        !g_file_get_contents(path, &text, NULL, error))
        return false;
    gsize length = 0;
    g_autofree guchar *secret = text && g_str_has_prefix(text, PREFIX)
                                    ? g_base64_decode(text + strlen(PREFIX), &length)
                                    : NULL;
    if (length != sizeof key->secret)
        return fail(error, "%s is not a key file; make one with: shoal keygen FILE", path);
    if (file.st_mode & (S_IRWXG | S_IRWXO))
        return fail(error, "others can read the key file %s; run: chmod 600 %s", path, path);
    memcpy(key->secret, secret, length);
    return true;
}
