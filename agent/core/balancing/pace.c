#include "core/balancing/pace.h"

#include "core/balancing/sizes.h"
#include "core/base/result.h"
#include "core/base/smoothing.h"

#include <math.h>

/* The variance by which the logarithm of a machine's speed wanders from one task to the next: 10%
 * in a hundred tasks. */
#define DRIFT 0.0001

/* Runs show only how agents compare, so the whole pool could drift off, and a newcomer's
 * calibration would mean nothing beside it. This pull costs 2% of a correction where tasks are
 * alike. */
#define TETHER 0.001

/* Starting a process and noticing its end vary by about this much. Tasks that take less than twice
 * as long measure the agent's other work, and not its speed. */
#define JITTER_S 0.01

/* No one run counts for more deviations than this: it may have been an odd task. */
#define MOST_DEVIATIONS 2.5

/* A sudden change shows as a streak of misses on one side (Page's CUSUM). Each counts by what it
 * has over the slack, in deviations. Chance reaches this sum once in 200,000 runs; a machine that
 * has changed needs four runs if tasks are alike, and seven for a tenfold change if they are
 * exponential. */
#define STREAK_SLACK 0.75
#define STREAK_PROOF 7

typedef struct {
    double evidence;
    double runs;
    double log_sum; /* of the slowness that each run suggests */
} streak;

struct pace {
    context *context;
    sizes *sizes;
    double log_slowness;
    double log_calibrated;
    double doubt;
    streak slower, faster;
};

pace *pace_new(context *context)
{
    pace *self = g_new(pace, 1);
    context->load.slowness = members_self(context->members)->info->slowness;
    *self = (pace){context, sizes_new(), log((double)context->load.slowness),
                   .doubt = CALIBRATION_DOUBT};
    self->log_calibrated = self->log_slowness;
    return self;
}

void pace_destroy(pace *self)
{
    if (!self)
        return;
    sizes_destroy(self->sizes);
    g_free(self);
}

static double run_s(const Result *result)
{
    return seconds_of(MAX(result->run_us, 100));
}

double pace_slowness(const pace *self, const member *agent)
{
    double slowness = (agent->id == self->context->id ? self->context->load : agent->load).slowness;
    return CLAMP(slowness, 1e-3, 1e6);
}

void pace_record(pace *self, const Plan *plan, job_key job, const member *runner, float doubt,
                 const Result *result)
{
    if (result_is_success(result))
        sizes_record(self->sizes, (timing){plan->kind, job, plan->total == 1, runner->position,
                                           run_s(result), pace_slowness(self, runner), doubt});
}

Size pace_size(const pace *self, uint64_t kind, job_key job, const member *runner)
{
    return sizes_tell(self->sizes, kind, job, runner->position);
}

void pace_hear(pace *self, const Size *size)
{
    sizes_hear(self->sizes, size);
}

static void follow(pace *self, streak *side, double deviations, double log_slowness, double noise)
{
    *side = (streak){side->evidence + deviations - STREAK_SLACK, side->runs + 1,
                     side->log_sum + log_slowness};
    if (side->evidence >= STREAK_PROOF) {
        self->log_slowness = side->log_sum / side->runs;
        self->doubt = noise / side->runs;
    }
    if (side->evidence <= 0 || side->evidence >= STREAK_PROOF)
        *side = (streak){0};
}

/* Returns the miss in deviations, as far as it counted. */
static double correct(pace *self, double miss, double noise)
{
    self->doubt = sizes_doubt_after(self->doubt, miss, noise) + DRIFT;
    double deviation = sqrt(self->doubt + noise);
    double deviations = CLAMP(miss / deviation, -MOST_DEVIATIONS, MOST_DEVIATIONS);
    double gain = self->doubt / (self->doubt + noise);
    self->log_slowness += gain * deviations * deviation;
    self->doubt *= 1 - gain;
    return deviations;
}

void pace_learn(pace *self, const Size *size, const Result *result)
{
    double expected_s = size->expected * exp(self->log_slowness);
    if (expected_s < 2 * JITTER_S || !result_is_success(result))
        return;
    double noise = size->noise + pow(JITTER_S / expected_s, 2);
    double suggested = log(run_s(result) / size->expected);
    double deviations = correct(self, suggested - self->log_slowness, noise);
    /* Tasks that find nothing to do come in streaks too, and prove no speed. */
    if (run_s(result) >= 2 * JITTER_S) {
        follow(self, &self->slower, deviations, suggested, noise);
        follow(self, &self->faster, -deviations, suggested, noise);
    }
    self->log_slowness = CLAMP(smooth(self->log_slowness, self->log_calibrated, TETHER), -7, 14);
    self->context->load.slowness = (float)exp(self->log_slowness);
}

float pace_doubt(const pace *self)
{
    return (float)self->doubt;
}

double pace_expected_s(const pace *self, uint64_t kind, const member *agent, double otherwise_s)
{
    double size = sizes_mean(self->sizes, kind);
    return size > 0 ? MAX(size * pace_slowness(self, agent), 1e-4) : otherwise_s;
}

double pace_job_s(const pace *self, uint64_t kind, job_key job, const member *agent)
{
    return sizes_mean_of_job(self->sizes, kind, job) * pace_slowness(self, agent);
}
