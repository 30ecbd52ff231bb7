/* How large tasks are, as a home learns it from their results and tells it to runners.
 *
 * Each job has a size of its own. It starts from that of its kind, and moves away only as far as
 * jobs of that kind have been seen to differ. How much tasks differ is measured between successive
 * runs on one agent, where the agent's speed cancels out. */
#pragma once

#include "core/base/ids.h"

#include <mesh.pb-c.h>

typedef struct sizes sizes;

/* One successful run. All variances here are those of a logarithm. */
typedef struct {
    uint64_t kind;
    job_key job;
    bool alone;      /* in its job */
    uint32_t runner; /* its position among the members */
    double run_s;
    double slowness; /* of the runner, as believed before this run */
    double doubt;    /* the variance of that */
} timing;

/* Of a calibration. Two in three are within 25%. */
#define CALIBRATION_DOUBT 0.05

sizes *sizes_new(void);
void sizes_destroy(sizes *self);

void sizes_record(sizes *self, timing run);

/* With no samples if the kind is unknown. It says what was expected of the runner's latest run,
 * if that was of this job. */
Size sizes_tell(const sizes *self, uint64_t kind_id, job_key job, uint32_t runner);
void sizes_hear(sizes *self, const Size *size);

/* In reference tasks. 0 if the kind is unknown. */
double sizes_mean(const sizes *self, uint64_t kind_id);
double sizes_mean_of_job(const sizes *self, uint64_t kind_id, job_key key);

/* The doubt about a slowness, given a run that missed it by `miss`. Where tasks are alike, one run
 * overrules a calibration, which may have measured the wrong thing altogether. */
double sizes_doubt_after(double doubt, double miss, double noise);
