/* The pool page's jobs, and what a job's own page shares with them. */
#pragma once

#include "client/pool/jobs.h"
#include "top/screen/scrolling_list.h"

/* Returns an array of borrowed JobStatus with each job once. Jobs that run come first, and those
 * that are over come last. */
GPtrArray *jobs_in_order(const Answer *pool);

/* Draws the headings, and below them the list's window. */
void jobs_draw_table(const GPtrArray *jobs, int row, const list *window, bool focused);

/* Draws two cells: the job's state, and a bar of its progress. */
void job_draw_progress(const JobStatus *job, row_writer *line, int bar_width);

/* The time that the job has left, as "3m20s", for g_free. Empty if it is not known. */
char *job_eta(const JobStatus *job);
