/* Shoal with all its libraries, as an archive for hosts to unpack. */
#pragma once

#include "common/base/error.h"

typedef struct {
    char *build;        /* a name for these very bytes */
    char *architecture; /* "Linux x86_64" */
    GBytes *archive;
} bundle;

/* `root` holds bin/shoal: a build, an installation or an unpacked tarball. NULL means the running
 * Shoal. */
bool bundle_make(bundle *self, const char *root, GError **error);
void bundle_clear(bundle *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bundle, bundle_clear)
