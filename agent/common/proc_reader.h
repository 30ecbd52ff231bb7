/* Other processes, as /proc shows them. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

/* The next process in a listing of /proc, which may be NULL. 0 at the end. */
GPid process_next(GDir *proc);

/* One of its files, for g_free; NULL if that cannot be read. `length` may be NULL. */
char *process_read(GPid pid, const char *file, gsize *length);

/* 0 if it has none, or has gone. */
GPid process_parent(GPid pid);

/* This process's own. */
mode_t process_umask(void);
