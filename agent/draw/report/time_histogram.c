#include "draw/report/time_histogram.h"

#include <glib.h>
#include <math.h>

#define FINEST_S (1.0 / (1 << 20)) /* a power of two, so that the bins' edges are exact */

void time_histogram_clear(time_histogram *self)
{
    g_free(self->bins);
    *self = (time_histogram){0};
}

static void reach(time_histogram *self, double time_s)
{
    if (!self->bins)
        *self = (time_histogram){.bins = g_new0(double, TIME_HISTOGRAM_BINS), .bin_s = FINEST_S};
    while (time_s >= self->bin_s * TIME_HISTOGRAM_BINS) {
        for (size_t i = 0; i < TIME_HISTOGRAM_BINS; i++)
            self->bins[i] =
                i < TIME_HISTOGRAM_BINS / 2 ? self->bins[2 * i] + self->bins[2 * i + 1] : 0;
        self->bin_s *= 2;
    }
    self->end_s = MAX(self->end_s, time_s);
}

static double overlap_s(const time_histogram *self, size_t bin, double from_s, double to_s)
{
    return MIN(to_s, (double)(bin + 1) * self->bin_s) - MAX(from_s, (double)bin * self->bin_s);
}

void time_histogram_add(time_histogram *self, double from_s, double to_s, double amount)
{
    g_assert(from_s >= 0 && from_s <= to_s && isfinite(to_s));
    reach(self, to_s);
    self->total += amount;
    size_t first = (size_t)(from_s / self->bin_s), last = (size_t)(to_s / self->bin_s);
    if (first == last)
        self->bins[first] += amount;
    for (size_t bin = first; first < last && bin <= last; bin++)
        self->bins[bin] += amount * overlap_s(self, bin, from_s, to_s) / (to_s - from_s);
}

double time_histogram_between(const time_histogram *self, double from_s, double to_s)
{
    if (!self->bins || from_s > self->end_s)
        return 0;
    to_s = MIN(to_s, self->end_s);
    double sum = 0;
    for (size_t bin = (size_t)(from_s / self->bin_s); bin <= (size_t)(to_s / self->bin_s); bin++) {
        double used_s = overlap_s(self, bin, 0, self->end_s);
        sum += self->bins[bin] * (used_s > 0 ? overlap_s(self, bin, from_s, to_s) / used_s : 1);
    }
    return sum;
}
