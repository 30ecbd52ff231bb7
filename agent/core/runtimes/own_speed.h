/* An agent's belief about its own slowness. It starts from a brief calibration, and weighs each
 * measurement against its own doubt, as a Kalman filter does. Every figure here is a logarithm of
 * slowness, or the variance of one. */
#pragma once

/* The variance of a calibration: two in three are within 25%. */
#define CALIBRATION_DOUBT 0.05

typedef struct {
    double calibrated;
    double estimate;
    double doubt;
    double recent_miss; /* smoothed, in standard deviations */
} own_speed;

/* A peer's doubt, from the figure in its load, which is 0 if none has been heard. */
static inline double own_speed_doubt(double heard)
{
    return heard <= 0 ? CALIBRATION_DOUBT : heard < 10 ? heard : 10;
}

own_speed own_speed_new(double calibrated_slowness);
void own_speed_learn(own_speed *self, double measured, double variance);
