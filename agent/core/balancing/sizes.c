#include "core/balancing/sizes.h"

#include "core/base/smoothing.h"

#include <math.h>

#define KINDS_KEPT 256
#define JOBS_KEPT 16    /* of each kind; one that is pushed out starts afresh from its kind */
#define RUNNERS_KEPT 64 /* likewise */
#define MEMORY_SAMPLES 200.0

/* A home is mostly heard in mid-job, when it has seen the small tasks and not yet the large. So its
 * word on the typical size is only a start, worth this many runs. */
#define HEARSAY_SAMPLES 20.0

/* People submit like jobs in spells, which must not pass for a change in the agents. Following the
 * latest at this gain adds 5% to the noise where there are no spells. */
#define LATELY_GAIN 0.1
#define SURPRISE_GAIN 0.2 /* quicker, so that a new spell is noise until it has been followed */

/* The first of unlike tasks to end are the small ones, by about their variance. Until this many
 * have ended, that bias outweighs the noise. */
#define EARLY_SAMPLES 10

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
    double unsure; /* of that, before any result */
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
    double lately; /* how far the latest tasks here have been from it */
    double samples;
    double surprise; /* their variance about that */
    scatter within;  /* one job */
    scatter across;  /* jobs */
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

/* Two estimates of the same noise can differ twofold, and that shows no difference of jobs. */
static double between_jobs(const kind *self)
{
    return MAX(scatter_noise(self->across) - 2 * scatter_noise(self->within), LEAST_NOISE);
}

double sizes_doubt_after(double doubt, double miss, double noise)
{
    bool untried = doubt > CALIBRATION_DOUBT / 2;
    return untried && noise < ALIKE_NOISE ? MAX(doubt, miss * miss) : doubt;
}

/* A first result that is three deviations out, where tasks are alike, shows a new sort of job. */
static job_size begin_job(const kind *self, job_key key, double log_size, double doubt)
{
    double usual = self->samples > 0 ? self->log_typical + self->lately : log_size;
    double noise = scatter_noise(self->within),
           unsure = between_jobs(self) + noise / MAX(self->samples, 1e-3);
    double miss = log_size - usual;
    bool novel = noise < ALIKE_NOISE && miss * miss > 9 * (noise + unsure + doubt);
    return (job_size){key, usual, novel ? miss * miss : unsure, 0};
}

/* Shares out what the run missed by: to the job, to the runner and to chance, each by its variance.
 * Returns the task's size with the runner's share taken off. */
static double apportion(kind *self, timing run, last_run *last)
{
    double log_size = log(run.run_s / run.slowness);
    job_size *job = &self->jobs[run.job % JOBS_KEPT];
    if (job->key != run.job)
        *job = begin_job(self, run.job, log_size, run.doubt);
    double within = scatter_noise(self->within);
    double unsure = 1 / (1 / job->unsure + job->samples / within);
    double noise = job->samples++ > 0
                       ? within + unsure
                       : MAX(MAX(within, scatter_noise(self->across)), self->surprise);
    *last = (last_run){run.runner, run.job, log(run.run_s), job->log_size, noise};

    double miss = log_size - job->log_size;
    double doubt = sizes_doubt_after(run.doubt, miss, within + unsure);
    job->log_size += miss * unsure / (unsure + doubt + within);
    return log_size - miss * doubt / (unsure + doubt + within);
}

static void follow_spell(kind *self, double log_size)
{
    double miss = log_size - self->log_typical - self->lately;
    self->lately += LATELY_GAIN * miss;
    self->surprise = smooth(self->surprise, miss * miss, SURPRISE_GAIN);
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
    /* Of unlike tasks that start together the small end first, which is no spell. */
    bool first = known->jobs[run.job % JOBS_KEPT].samples == 1;
    if (run.alone || (first && scatter_noise(known->within) < ALIKE_NOISE))
        follow_spell(known, log_size);
}

Size sizes_tell(const sizes *self, uint64_t kind_id, job_key job, uint32_t runner)
{
    const kind *known = id_table_find(self->kinds, kind_id);
    Size size = SIZE__INIT;
    size.kind = kind_id;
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
        size.noise = (float)(last->noise + EARLY_SAMPLES * pow(size.within, 2) / known->samples);
    }
    return size;
}

/* What two agents know mostly overlaps, so it is averaged and its samples are not added up. */
static void scatter_hear(scatter *self, double noise, double pairs)
{
    if (pairs < 2) /* it would pass for proven, and may be luck */
        return;
    double gain = pairs / (pairs + self->pairs);
    self->pairs = CLAMP(pairs, self->pairs, MEMORY_SAMPLES);
    self->variance = smooth(self->variance, CLAMP(noise - LEAST_NOISE, 0, 1e3), gain);
    self->unproven = smooth(self->unproven, 0, gain);
}

void sizes_hear(sizes *self, const Size *size)
{
    if (size->samples < 1 || size->typical < 1e-12 || size->typical > 1e12)
        return;
    kind *known = ensure(self, size->kind);
    double gain = size->samples / (size->samples + known->samples);
    known->mean = smooth(known->mean, MIN(size->mean, 1e12), gain);
    if (known->samples <= HEARSAY_SAMPLES) {
        known->log_typical = smooth(known->log_typical, log((double)size->typical), gain);
        known->samples = CLAMP(size->samples, known->samples, HEARSAY_SAMPLES);
    }
    scatter_hear(&known->within, size->within, size->within_pairs);
    scatter_hear(&known->across, size->across, size->across_pairs);
}

double sizes_mean(const sizes *self, uint64_t kind_id)
{
    const kind *known = id_table_find(self->kinds, kind_id);
    return known ? known->mean : 0;
}

double sizes_mean_of_job(const sizes *self, uint64_t kind_id, job_key key)
{
    const kind *known = id_table_find(self->kinds, kind_id);
    if (!known)
        return 0;
    const job_size *job = &known->jobs[key % JOBS_KEPT];
    return known->mean * exp(job->key == key ? job->log_size - known->log_typical : known->lately);
}
