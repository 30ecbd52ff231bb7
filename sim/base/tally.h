/* The mean and scatter of numbers seen one at a time. Zeroed, a tally is empty. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t count;
    double mean;
    double squares; /* of the distances from the mean, summed */
} tally;

void tally_add(tally *self, double sample);

/* The standard deviation of the samples themselves. */
double tally_deviation(const tally *self);

/* Half the width of the mean's 95% confidence interval. NAN with fewer than two samples. */
double tally_margin(const tally *self);
