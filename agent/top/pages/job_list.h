/* The pool page's jobs, and what a job's own page shares with them. */
#pragma once

#include "client/pool/jobs.h"
#include "top/screen/scrolling_list.h"

/* Of JobStatus, borrowed: each once, those that run first, and those that are over last. */
GPtrArray *jobs_in_order(const Answer *pool);

/* The headings, and below them the list's window. */
void jobs_draw_table(const GPtrArray *jobs, int row, const list *window, bool focused);

/* Two cells: its state, and a bar of its progress. */
void job_draw_progress(const JobStatus *job, row_writer *line, int bar_width);

/* "3m20s", for g_free; empty if it is not known. */
char *job_eta(const JobStatus *job);
