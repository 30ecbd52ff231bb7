#include "core/balancing/pace.h"

#include "core/base/smoothing.h"
#include "core/keeping/ledger/rules.h"

#include <math.h>

#define KINDS_KEPT 256
#define MEMORY_SAMPLES 200.0

/* Variances of a logarithm. */
#define FIRST_DOUBT 0.1
#define DRIFT 0.0005    /* of a machine's speed, from one task to the next */
#define FIRST_NOISE 0.5 /* between tasks of a kind not yet seen twice on one agent */
#define LEAST_NOISE 0.002

/* A run time is also this uncertain in seconds, so the shortest tasks teach next to nothing. */
#define JITTER_S 0.02

typedef struct {
    uint64_t id;
    double mean;
    double log_typical;
    double noise;
    double samples;
    double weight;
    double pairs;
    int64_t used_us;
    struct {
        agent_id runner;
        double log_s;
    } last[16]; /* a run on each of some agents, for the noise */
} kind;

struct pace {
    context *context;
    GHashTable *kinds;
    double log_slowness;
    double doubt;
};

pace *pace_new(context *context)
{
    pace *self = g_new(pace, 1);
    context->load.slowness = members_self(context->members)->info->slowness;
    *self = (pace){context, id_table_new(g_free), log(context->load.slowness), FIRST_DOUBT};
    return self;
}

void pace_destroy(pace *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->kinds);
    g_free(self);
}

static void forget_stalest(pace *self)
{
    const kind *stalest = NULL;
    FOR_EACH_VALUE (kind, each, self->kinds)
        stalest = !stalest || each->used_us < stalest->used_us ? each : stalest;
    g_hash_table_remove(self->kinds, stalest);
}

static kind *ensure(pace *self, uint64_t id)
{
    kind *known = id_table_find(self->kinds, id);
    if (!known) {
        if (g_hash_table_size(self->kinds) == KINDS_KEPT)
            forget_stalest(self);
        known = g_memdup2(&(kind){.id = id, .noise = FIRST_NOISE}, sizeof(kind));
        g_hash_table_add(self->kinds, known);
    }
    known->used_us = self->context->now_us;
    return known;
}

static double run_s(const Result *result)
{
    return seconds_of(MAX(result->run_us, 100));
}

static double jitter(double duration_s)
{
    return pow(JITTER_S / duration_s, 2);
}

double pace_slowness(const pace *self, const member *agent)
{
    double slowness = (agent->id == self->context->id ? self->context->load : agent->load).slowness;
    return CLAMP(slowness, 1e-3, 1e6);
}

static void measure_noise(kind *self, agent_id runner, double log_s)
{
    size_t place = runner % G_N_ELEMENTS(self->last);
    if (self->last[place].runner == runner) {
        self->pairs = MIN(self->pairs + 1, MEMORY_SAMPLES);
        double sample = pow(log_s - self->last[place].log_s, 2) / 2;
        /* The first guess fades fast, but a few lucky pairs do not erase it. */
        self->noise = smooth(self->noise, sample, 2 / (self->pairs + 1.5));
    }
    self->last[place].runner = runner;
    self->last[place].log_s = log_s;
}

void pace_record(pace *self, uint64_t id, const member *runner, float doubt, const Result *result)
{
    if (!result_is_success(result))
        return;
    kind *known = ensure(self, id);
    measure_noise(known, runner->id, log(run_s(result)));
    double size = run_s(result) / pace_slowness(self, runner);
    double weight = 1 / (known->noise + doubt + LEAST_NOISE);
    known->samples = MIN(known->samples + 1, MEMORY_SAMPLES);
    known->weight = MIN(known->weight + weight, MEMORY_SAMPLES * weight);
    known->mean = smooth(known->mean, size, weight / known->weight);
    known->log_typical = smooth(known->log_typical, log(size), weight / known->weight);
}

Size pace_size(const pace *self, uint64_t id)
{
    const kind *known = id_table_find(self->kinds, id);
    Size size = SIZE__INIT;
    size.kind = id;
    if (known) {
        size.mean = (float)known->mean;
        size.typical = (float)exp(known->log_typical);
        size.variance = (float)known->noise;
        size.samples = (float)known->samples;
    }
    return size;
}

void pace_hear(pace *self, const Size *size)
{
    kind *known = size->typical > 1e-12 && size->typical < 1e12 ? ensure(self, size->kind) : NULL;
    if (!known || size->samples < known->samples)
        return;
    known->mean = size->mean;
    known->log_typical = log(size->typical);
    known->noise = MIN(size->variance, 1e3);
    known->samples = MIN(size->samples, MEMORY_SAMPLES);
    known->weight = MAX(known->weight, known->samples / (known->noise + FIRST_DOUBT));
}

void pace_learn(pace *self, uint64_t id, const Result *result)
{
    const kind *known = id_table_find(self->kinds, id);
    if (!known || known->samples < 2 || !result_is_success(result))
        return;
    double sample = log(run_s(result)) - known->log_typical;
    double expected_s = exp(known->log_typical + self->log_slowness);
    double noise = (known->noise + LEAST_NOISE) * (1 + 1 / known->samples) + jitter(expected_s);
    /* A run that the noise cannot explain shows that the estimate was worse than supposed. */
    double surprise = pow(sample - self->log_slowness, 2) - 9 * noise;
    double doubt =
        MAX(self->doubt + DRIFT, sample > self->log_slowness || noise < FIRST_NOISE ? surprise : 0);
    double gain = doubt / (doubt + noise);
    self->log_slowness = CLAMP(smooth(self->log_slowness, sample, gain), -7, 14);
    self->doubt = doubt * (1 - gain);
    self->context->load.slowness = (float)exp(self->log_slowness);
}

float pace_doubt(const pace *self)
{
    return (float)self->doubt;
}

double pace_expected_s(const pace *self, uint64_t id, const member *agent, double otherwise_s)
{
    const kind *known = id_table_find(self->kinds, id);
    return known ? MAX(known->mean * pace_slowness(self, agent), 1e-4) : otherwise_s;
}
