/* An amount spread over time, in bounded memory: its bins double in width as time grows. Zeroed,
 * it is empty. Times are seconds from 0. */
#pragma once

#include <stddef.h>

#define PROFILE_BINS 1024

typedef struct {
    double *bins; /* NULL while it is empty */
    double bin_s;
    double end_s;
    double total;
} profile;

void profile_clear(profile *self);

/* Evenly between the two times, which may be the same. */
void profile_add(profile *self, double from_s, double to_s, double amount);

/* Takes the amount in each bin to be even. */
double profile_between(const profile *self, double from_s, double to_s);
