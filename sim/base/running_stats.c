#include "sim/base/running_stats.h"

#include <glib.h>
#include <math.h>

/* Welford's update, which does not subtract two large sums. */
void running_stats_add(running_stats *self, double sample)
{
    double before = sample - self->mean;
    self->mean += before / (double)++self->count;
    self->squares += before * (sample - self->mean);
}

double running_stats_deviation(const running_stats *self)
{
    return sqrt(self->squares / (double)self->count);
}

/* Student's t at 97.5%. Past the table, Fisher's series in 1/freedom is within 0.1%. */
static double student(size_t freedom)
{
    static const double exact[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
    if (freedom <= G_N_ELEMENTS(exact))
        return exact[freedom - 1];
    return 1.96 + (2.372 + 2.823 / (double)freedom) / (double)freedom;
}

double running_stats_margin(const running_stats *self)
{
    if (self->count < 2)
        return NAN;
    return student(self->count - 1) * running_stats_deviation(self) / sqrt((double)self->count - 1);
}
