#include "core/balancing/sizes.h"

#include "core/base/smoothing.h"

#include <math.h>

#define KINDS_KEPT 256
#define JOBS_KEPT 16    /* of each kind; one that is pushed out starts afresh from its kind */
#define RUNNERS_KEPT 64 /* likewise */
#define MEMORY_SAMPLES 200.0

/* Until shown otherwise, tasks differ as much as exponential ones do: pi^2 / 6. */
#define UNPROVEN_NOISE 1.64
#define LEAST_NOISE 0.001 /* 3% */
#define ALIKE_NOISE 0.05  /* 22% */

/* Unlike tasks come within 2.5% of each other once in 80 times, so a pair that does is strong
 * evidence. Each pair scales what is unproven by its gap over this one, within bounds. */
#define TELLING_GAP 0.25

typedef struct {
    double variance;
    double unproven;
    double pairs;
} scatter;

typedef struct {
    job_key key;
    double log_size;
    double samples;
} job_size;

typedef struct {
    uint32_t runner;
    job_key job;
    double log_s;
    double log_expected; /* of the job's size, before this run */
    double noise;
} last_run;

typedef struct {
    uint64_t id;
    uint64_t used;
    double mean;
    double log_typical;
    double samples;
    scatter within; /* one job */
    scatter across; /* jobs */
    job_size jobs[JOBS_KEPT];
    last_run runs[RUNNERS_KEPT];
} kind;

struct sizes {
    GHashTable *kinds;
    uint64_t uses;
};

sizes *sizes_new(void)
{
    return g_memdup2(&(sizes){.kinds = id_table_new(g_free)}, sizeof(sizes));
}

void sizes_destroy(sizes *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->kinds);
    g_free(self);
}

static void forget_stalest(sizes *self)
{
    const kind *stalest = NULL;
    FOR_EACH_VALUE (kind, each, self->kinds)
        stalest = !stalest || each->used < stalest->used ? each : stalest;
    g_hash_table_remove(self->kinds, stalest);
}

static kind *ensure(sizes *self, uint64_t id)
{
    kind *known = id_table_find(self->kinds, id);
    if (!known) {
        if (g_hash_table_size(self->kinds) == KINDS_KEPT)
            forget_stalest(self);
        known = g_new0(kind, 1);
        known->id = id;
        known->within.unproven = known->across.unproven = UNPROVEN_NOISE;
        g_hash_table_add(self->kinds, known);
    }
    known->used = ++self->uses;
    return known;
}

static void scatter_add(scatter *self, double gap)
{
    self->pairs = MIN(self->pairs + 1, MEMORY_SAMPLES);
    self->variance = smooth(self->variance, gap * gap / 2, 1 / self->pairs);
    self->unproven *= CLAMP(fabs(gap) / TELLING_GAP, 0.1, 0.8);
}

static double scatter_noise(scatter self)
{
    return self.variance + self.unproven + LEAST_NOISE;
}

/* Two estimates of the same noise often differ by half, and that shows no difference of jobs. */
static double between_jobs(const kind *self)
{
    return MAX(scatter_noise(self->across) - 1.5 * scatter_noise(self->within), LEAST_NOISE);
}

double sizes_doubt_after(double doubt, double miss, double noise)
{
    bool untried = doubt > CALIBRATION_DOUBT / 2;
    return untried && noise < ALIKE_NOISE ? MAX(doubt, miss * miss) : doubt;
}

/* Shares out what the run missed by: to the job, to the runner and to chance, each by its variance.
 * Returns the task's size with the runner's share taken off. */
static double apportion(kind *self, timing run, last_run *last)
{
    double log_size = log(run.run_s / run.slowness);
    job_size *job = &self->jobs[run.job % JOBS_KEPT];
    if (job->key != run.job)
        *job = (job_size){run.job, self->samples > 0 ? self->log_typical : log_size, 0};
    double noise = scatter_noise(self->within);
    double unsure = 1 / (1 / between_jobs(self) + job->samples / noise);
    double miss = log_size - job->log_size;
    *last = (last_run){run.runner, run.job, log(run.run_s), job->log_size, noise + unsure};

    /* A job's first result, if it is three deviations out, shows a job unlike those before. */
    if (job->samples++ == 0 && miss * miss > 9 * (last->noise + run.doubt))
        unsure = miss * miss;
    double doubt = sizes_doubt_after(run.doubt, miss, noise + unsure);
    job->log_size += miss * unsure / (unsure + doubt + noise);
    return log_size - miss * doubt / (unsure + doubt + noise);
}

void sizes_record(sizes *self, timing run)
{
    kind *known = ensure(self, run.kind);
    last_run *last = &known->runs[run.runner % RUNNERS_KEPT];
    if (last->job && last->runner == run.runner)
        scatter_add(last->job == run.job ? &known->within : &known->across,
                    log(run.run_s) - last->log_s);
    double log_size = apportion(known, run, last);
    known->samples = MIN(known->samples + 1, MEMORY_SAMPLES);
    known->mean = smooth(known->mean, exp(log_size), 1 / known->samples);
    known->log_typical = smooth(known->log_typical, log_size, 1 / known->samples);
}

Size sizes_tell(const sizes *self, uint64_t id, job_key job, uint32_t runner)
{
    const kind *known = id_table_find(self->kinds, id);
    Size size = SIZE__INIT;
    size.kind = id;
    if (!known)
        return size;
    size.mean = (float)known->mean;
    size.typical = (float)exp(known->log_typical);
    size.samples = (float)known->samples;
    size.within = (float)scatter_noise(known->within);
    size.within_pairs = (float)known->within.pairs;
    size.across = (float)scatter_noise(known->across);
    size.across_pairs = (float)known->across.pairs;
    const last_run *last = &known->runs[runner % RUNNERS_KEPT];
    if (last->job == job && last->runner == runner) {
        size.expected = (float)exp(last->log_expected);
        size.noise = (float)last->noise;
    }
    return size;
}

/* What two agents know mostly overlaps, so it is averaged and its samples are not added up. */
static double merge(double *samples, double heard)
{
    heard = MIN(heard, MEMORY_SAMPLES);
    double gain = heard / (heard + *samples);
    *samples = MAX(*samples, heard);
    return gain;
}

static void scatter_hear(scatter *self, double noise, double pairs)
{
    if (pairs < 2) /* it would pass for proven, and may be luck */
        return;
    double gain = merge(&self->pairs, pairs);
    self->variance = smooth(self->variance, CLAMP(noise - LEAST_NOISE, 0, 1e3), gain);
    self->unproven = smooth(self->unproven, 0, gain);
}

void sizes_hear(sizes *self, const Size *size)
{
    if (size->samples < 1 || size->typical < 1e-12 || size->typical > 1e12)
        return;
    kind *known = ensure(self, size->kind);
    double gain = merge(&known->samples, size->samples);
    known->mean = smooth(known->mean, MIN(size->mean, 1e12), gain);
    known->log_typical = smooth(known->log_typical, log((double)size->typical), gain);
    scatter_hear(&known->within, size->within, size->within_pairs);
    scatter_hear(&known->across, size->across, size->across_pairs);
}

double sizes_mean(const sizes *self, uint64_t id)
{
    const kind *known = id_table_find(self->kinds, id);
    return known ? known->mean : 0;
}
