/* The groups that a process runs under. A task has its agent's groups, since no ordinary process
 * can change its groups. They decide what the task may read, and which group owns the task's files.
 */
#pragma once

#include "common/base/error.h"

#include <model.pb-c.h>

/* This process's credentials, for wire_free. */
Credentials *credentials_own(void);

/* Fails if a task that starts here would lack a group that its submitter has, or would make its
 * files under another group. Groups that this machine does not give the user are ignored. */
bool credentials_check(const Credentials *submitter, GError **error);
