/* The mean and scatter of numbers seen one at a time. A zeroed struct is empty. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t count;
    double mean;
    double squares; /* of the distances from the mean, summed */
} running_stats;

void running_stats_add(running_stats *self, double sample);

/* The standard deviation of the samples themselves. */
double running_stats_deviation(const running_stats *self);

/* Half the width of the mean's 95% confidence interval. NAN with fewer than two samples. */
double running_stats_margin(const running_stats *self);
