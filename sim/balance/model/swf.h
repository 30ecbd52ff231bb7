/* A trace in the Standard Workload Format: a job a line, in 18 numbers, with -1 for unknown. */
#pragma once

#include "common/error.h"

#include <stdint.h>

typedef struct {
    double submit_s;
    double run_s;
    uint32_t processors;
    int64_t user; /* negative if unknown */
} swf_job;

typedef struct {
    GArray *jobs;        /* of swf_job, in order of submission; never empty */
    uint64_t processors; /* of all the jobs together */
    uint64_t skipped;    /* rows with no submit time or no run time */
} swf;

/* NULL if the file cannot be read, has a broken line, or has no usable row. */
swf *swf_load(const char *path, GError **error);
void swf_free(swf *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(swf, swf_free)
