/* The hosts to deploy to, from the command line and from a file. */
#pragma once

#include "common/base/error.h"

typedef struct {
    char *name;    /* as ssh knows it */
    GStrv options; /* for its agent */
} deploy_host;

/* Returns an array of `deploy_host` with each host once, or NULL on error. `file`, which may be
 * NULL, has a name and options on each line. If there are `names`, the file only adds options to
 * those hosts. `options` come before each host's own. */
GPtrArray *hosts_list(char *const *names, const char *file, char *const *options, GError **error);
