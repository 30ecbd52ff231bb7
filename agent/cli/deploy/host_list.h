/* The hosts to deploy to, from the command line and from a file. */
#pragma once

#include "common/base/error.h"

typedef struct {
    char *name;    /* as ssh knows it */
    GStrv options; /* for its agent */
} deploy_host;

/* Of `deploy_host`, each once. `file`, which may be NULL, has a name and options on each line; it
 * counts in full only if there are no `names`. `options` come before each host's own. NULL on
 * error. */
GPtrArray *hosts_list(char *const *names, const char *file, char *const *options, GError **error);
