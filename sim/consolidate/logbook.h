/* One method run over a workload, and how such runs are reported. */
#pragma once

#include "sim/consolidate/centre.h"
#include "sim/consolidate/workload.h"

typedef struct {
    char *name;
    GArray *days;     /* centre_tally; the last may be part of a day */
    GArray *progress; /* double: a swarm's fitness by iteration, in the first placement */
} logbook;

/* NULL if the VMs find no room. */
logbook *logbook_run(const char *name, const centre_design *design, const workload *load,
                     const placement_method *method, placement_means means, GError **error);
void logbook_destroy(logbook *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(logbook, logbook_destroy)

/* To stdout, by day and in all. In JSON, an object for one logbook and an array for several. */
void logbooks_print(const GPtrArray *logbooks, bool json);

/* As the reports call it. NULL past the last. */
const char *logbook_figure_name(size_t figure);

/* Both return SVG, for g_free. */
char *logbooks_plot_days(const GPtrArray *logbooks, size_t figure);
char *logbooks_plot_progress(const GPtrArray *logbooks);
