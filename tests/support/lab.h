/* Hosts with real sshd, in namespaces. The script beside this file describes them. */
#pragma once

#include "tests/support/shell.h"

#include <stdbool.h>

/* False, having said that the tests are skipped and why, if no lab can be made here. */
bool lab_is_possible(void);

/* The sftp-server that comes with the lab's sshd, for g_free; NULL if there is none. */
char *lab_find_sftp_server(void);

/* A checked fixture. Boots laptop. On every host `shoal` is the build under test,
 * and $LAB/plain one that can be deployed. */
void lab_enter(void);
void lab_leave(void);

/* Any of ada, babbage and curie, with spaces between. */
void lab_boot(const char *hosts);

/* Scripts for shell_ok and its kin, that run `script` there. They live until lab_leave. */
const char *lab_on(const char *host, const char *script);
const char *lab_admin(const char *host, const char *script);
