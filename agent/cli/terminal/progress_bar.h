/* What a waiting user is told on stderr: a bar with an ETA on a terminal, and anywhere, once each,
 * why agents go unused or the job is stuck. */
#pragma once

#include <control.pb-c.h>
#include <glib.h>
#include <stdbool.h>

typedef struct progress progress;

/* Whether stderr is a terminal on which a line can be redrawn. */
bool progress_has_terminal(void);

progress *progress_new(void);

/* Erases the bar. */
void progress_destroy(progress *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(progress, progress_destroy)

void progress_show(progress *self, const JobStatus *job);

/* Erases the bar. Call this before anything else is printed. Takes NULL. */
void progress_hide(progress *self);

/* While output on the terminal stands in mid-line, the bar would overwrite it, and so must be held
 * back. Takes NULL. */
void progress_hold_back(progress *self, bool held_back);
