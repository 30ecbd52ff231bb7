/* Reads a job's results as they come, for `run`, `wait` and `logs`. It rides out restarts of the
 * agent and changes of home, since each call says where it left off. */
#pragma once

#include "client/follow/output_reader.h"

/* A callback may be NULL. One that returns false has set the error, and ends the following. */
typedef struct {
    client *agent;
    const JobRef *job;
    bool until_over;      /* else only the results so far */
    bool until_delivered; /* and it delivers the files itself, if their directory is here */
    bool until_sampled;   /* or until only the tasks that a sample holds back are left */
    bool keep_order;
    bool only_failed;
    bool live;       /* in order, pass on the next task's output while it runs */
    uint32_t task;   /* 0 for all */
    bool with_rows;  /* the callbacks need each task's values */
    bool streams[2]; /* whether on_output wants stdout, and stderr */

    output_handler on_output;
    /* After the task's output. */
    bool (*on_result)(void *data, const Result *result, ProtobufCBinaryData row, GError **error);
    /* Before any wait: the moment to flush. */
    bool (*on_caught_up)(void *data, GError **error);
    bool (*on_status)(void *data, const JobStatus *job, GError **error);
    void *data;
} following;

/* Returns the job as it last stood, for wire_free; NULL on error. */
JobStatus *follow(const following *self, GError **error);
