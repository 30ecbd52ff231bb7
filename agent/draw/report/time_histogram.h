/* An amount spread over time, in bounded memory: its bins double in width as time grows. Zeroed,
 * it is empty. Times are seconds from 0. */
#pragma once

#include <stddef.h>

#define TIME_HISTOGRAM_BINS 1024

typedef struct {
    double *bins; /* NULL while it is empty */
    double bin_s;
    double end_s;
    double total;
} time_histogram;

void time_histogram_clear(time_histogram *self);

/* Spreads the amount evenly between the two times, which may be the same. */
void time_histogram_add(time_histogram *self, double from_s, double to_s, double amount);

/* The amount between the two times, supposing that it is spread evenly within each bin. */
double time_histogram_between(const time_histogram *self, double from_s, double to_s);
