#include "core/base/task_sizes.h"

#include "core/base/smoothing.h"
#include "core/base/units.h"

#include <glib.h>
#include <math.h>

void size_mean_add(size_mean *self, double size, double memory)
{
    self->samples = MIN(self->samples + 1, memory);
    self->mean = smooth(self->mean, size, 1 / self->samples);
}

void job_sizes_restart(job_sizes *self, int64_t now_us)
{
    *self = (job_sizes){.ended = self->ended, .as_of_us = now_us};
}

void job_sizes_add_running(job_sizes *self, uint32_t tasks, int64_t started_us, double slowness)
{
    double spent = seconds_of(self->as_of_us - started_us) / slowness;
    self->spent += tasks * spent;
    self->spent_rate += tasks / slowness;
    self->longest = MAX(self->longest, spent);
    self->longest_rate = MAX(self->longest_rate, 1 / slowness);
}

double job_sizes_mean(const job_sizes *self, int64_t now_us, double usual, double variance)
{
    double since_s = seconds_of(now_us - self->as_of_us);
    double longest = self->longest + since_s * self->longest_rate;
    if (self->ended.samples <= 0)
        return usual > 0 || longest > UNKNOWN_SIZE ? MAX(usual, longest) : 0;
    /* Where tasks are alike, one result is enough: neither the others nor the kind add to it. */
    double unlike = MIN(variance, 1);
    double spent = self->spent + since_s * self->spent_rate;
    double own = self->ended.mean + unlike * spent / self->ended.samples;
    return usual > 0 ? own * pow(usual / own, unlike / (unlike + self->ended.samples)) : own;
}
