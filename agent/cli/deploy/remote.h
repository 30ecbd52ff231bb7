/* One ssh login, in which the steps of agent/bundle/shoal-host run one at a time. It blocks. */
#pragma once

#include "common/base/error.h"

typedef struct remote remote;

/* `ssh` is the command, with any options. NULL on error. */
remote *remote_open(char *const *ssh, const char *host, GError **error);
void remote_close(remote *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(remote, remote_close)

/* `words` and `more`, which may be NULL, are a step and its arguments; both end with NULL. Returns
 * its answer, valid until the next step; NULL on error. What it says that it waits for is shown. */
const char *remote_step(remote *self, const char *const *words, char *const *more, GError **error);

#define REMOTE_STEP(self, more, error, ...) \
    remote_step(self, (const char *[]){__VA_ARGS__, NULL}, more, error)

/* Gives a step that has just asked for them these bytes, and waits for its end. */
bool remote_feed(remote *self, GBytes *bytes, GError **error);
