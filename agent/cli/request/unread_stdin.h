/* A task's stdin is empty, so data that is piped to a command which takes no values from it would
 * be lost. */
#pragma once

#include "common/base/error.h"

/* Refuses data on stdin. If another command was started just to feed this one, it waits until that
 * writes or ends. For a pipe that was merely inherited, it waits a moment at most. */
bool unread_stdin_await(GError **error);

/* Refuses data that is there now. */
bool unread_stdin_check(GError **error);
