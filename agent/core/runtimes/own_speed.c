#include "core/runtimes/own_speed.h"

#include "core/base/smoothing.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

/* A machine's speed wanders by 4% in a hundred measurements. */
#define DRIFT 0.000016

/* Runs show only how agents compare, so the whole pool could drift off, and a newcomer's
 * calibration would mean nothing beside it. Each measurement also pulls back by this share. */
#define CALIBRATION_PULL 0.0003

/* No measurement counts for more standard deviations than this, since it may be of an odd task. */
#define MOST_DEVIATIONS 3

/* A machine that has changed misses on the same side again and again. Smoothed with this gain,
 * misses by chance have a deviation of 0.38, so the threshold is four times that. Three of the
 * largest misses in a row reach it. */
#define MISS_GAIN 0.25
#define CHANGED_MISS 1.5

own_speed own_speed_new(double calibrated_slowness)
{
    return (own_speed){.calibrated = log(calibrated_slowness),
                       .estimate = log(calibrated_slowness),
                       .doubt = CALIBRATION_DOUBT};
}

void own_speed_learn(own_speed *self, double measured, double variance)
{
    double miss = measured - self->estimate;
    double deviation = sqrt(self->doubt + variance);
    double deviations = CLAMP(miss / deviation, -MOST_DEVIATIONS, MOST_DEVIATIONS);
    /* A calibration may have measured the wrong thing altogether, so no miss is too large then. */
    bool is_proven = self->doubt < CALIBRATION_DOUBT / 2;
    double gain = self->doubt / (self->doubt + variance);
    self->estimate += gain * (is_proven ? deviations * deviation : miss);
    self->estimate = CLAMP(smooth(self->estimate, self->calibrated, CALIBRATION_PULL), -7, 14);
    self->doubt = self->doubt * (1 - gain) + DRIFT;

    /* The peers of a machine that has changed seem to have changed too. So each agent only says how
     * much it now doubts, and the next comparison shares the difference out among them. */
    self->recent_miss = smooth(self->recent_miss, deviations, MISS_GAIN);
    if (fabs(self->recent_miss) > CHANGED_MISS) {
        self->doubt = MAX(self->doubt, miss * miss);
        self->recent_miss = 0;
    }
}
