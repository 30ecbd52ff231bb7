/* The groups that a process runs under. A task has its agent's, since no ordinary process can
 * change them, and they decide what it may read and whose its files are. */
#pragma once

#include "common/base/error.h"

#include <model.pb-c.h>

/* This process's, for wire_free. */
Credentials *credentials_own(void);

/* Fails if a task that starts here would lack a group that its submitter has, or would make its
 * files under another. A group that this machine does not give the user is not missed. */
bool credentials_check(const Credentials *submitter, GError **error);
