#include "core/balancing/pace.h"

#include "core/balancing/sizes.h"
#include "core/base/smoothing.h"
#include "core/keeping/ledger/rules.h"

#include <math.h>

/* The variance by which the logarithm of a machine's speed wanders from one task to the next: 10%
 * in a hundred tasks. */
#define DRIFT 0.0001

/* Starting a process and noticing its end vary by about this much. Tasks that take less than twice
 * as long measure the agent's other work, and not its speed. */
#define JITTER_S 0.01

/* No one run counts for more deviations than this: it may have been an odd task. */
#define MOST_DEVIATIONS 2.5

/* Misses are also smoothed by themselves, in deviations. Chance alone leaves that within
 * sqrt(0.2 / 1.8) = 0.33 of zero, so more than 3.3 times as much means that the machine has
 * changed. It takes three runs at the least. */
#define LEAN_GAIN 0.2
#define CHANGED_LEAN 1.1

struct pace {
    context *context;
    sizes *sizes;
    double log_slowness;
    double doubt;
    double lean;
};

pace *pace_new(context *context)
{
    pace *self = g_new(pace, 1);
    context->load.slowness = members_self(context->members)->info->slowness;
    *self = (pace){context, sizes_new(), log((double)context->load.slowness), CALIBRATION_DOUBT, 0};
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

void pace_record(pace *self, uint64_t kind, job_key job, const member *runner, float doubt,
                 const Result *result)
{
    if (result_is_success(result))
        sizes_record(self->sizes, (timing){kind, job, runner->position, run_s(result),
                                           pace_slowness(self, runner), doubt});
}

Size pace_size(const pace *self, uint64_t kind, job_key job, const member *runner)
{
    return sizes_tell(self->sizes, kind, job, runner->position);
}

void pace_hear(pace *self, const Size *size)
{
    sizes_hear(self->sizes, size);
}

static double within_reason(double miss, double variance)
{
    return CLAMP(miss, -MOST_DEVIATIONS * sqrt(variance), MOST_DEVIATIONS * sqrt(variance));
}

static void watch_for_change(pace *self, double miss, double noise)
{
    double variance = self->doubt + noise;
    self->lean = smooth(self->lean, within_reason(miss, variance) / sqrt(variance), LEAN_GAIN);
    if (fabs(self->lean) < CHANGED_LEAN)
        return;
    self->doubt = MAX(self->doubt, miss * miss / 4);
    self->lean = 0;
}

void pace_learn(pace *self, const Size *size, const Result *result)
{
    double expected_s = size->expected * exp(self->log_slowness);
    if (expected_s < 2 * JITTER_S || !result_is_success(result))
        return;
    double miss = log(run_s(result) / expected_s);
    double noise = size->noise + pow(JITTER_S / expected_s, 2);
    self->doubt = sizes_doubt_after(self->doubt, miss, noise) + DRIFT;
    watch_for_change(self, miss, noise);
    double gain = self->doubt / (self->doubt + noise);
    self->log_slowness += gain * within_reason(miss, self->doubt + noise);
    self->log_slowness = CLAMP(self->log_slowness, -7, 14);
    self->doubt *= 1 - gain;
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
