#include "sim/plan/search_budget.h"

#include <glib.h>
#include <math.h>

budget budget_of_seconds(double seconds)
{
    return (budget){.timed = true,
                    .size = seconds * G_USEC_PER_SEC,
                    .used = 0,
                    .start_us = g_get_monotonic_time()};
}

budget budget_of_evaluations(double evaluations)
{
    return (budget){.size = evaluations};
}

bool budget_spend(budget *self, double evaluations)
{
    double before = self->timed ? (double)(g_get_monotonic_time() - self->start_us) : self->used;
    self->used = self->timed ? before : before + evaluations;
    return before < self->size;
}

double budget_progress(const budget *self)
{
    return self->used < self->size ? self->used / self->size : 1;
}

budget budget_take(budget *self, double share)
{
    budget_spend(self, 0);
    double size = share * fmax(0, self->size - self->used);
    budget_spend(self, size);
    return self->timed ? budget_of_seconds(size / G_USEC_PER_SEC) : budget_of_evaluations(size);
}
