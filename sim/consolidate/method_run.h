/* One method run over a workload, and how such runs are reported. */
#pragma once

#include "sim/consolidate/data_centre.h"
#include "sim/consolidate/vm_workload.h"

typedef struct {
    char *name;
    GArray *days;     /* centre_tally; the last may be part of a day */
    GArray *progress; /* double: a swarm's fitness by iteration, in the first placement */
} method_run;

/* NULL if the VMs find no room. */
method_run *method_run_play(const char *name, const centre_design *design, const vm_workload *load,
                            const placement_method *method, placement_means means, GError **error);
void method_run_destroy(method_run *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(method_run, method_run_destroy)

/* Prints to stdout, by day and in all. In JSON, an object for one run and an array for several. */
void method_runs_print(const GPtrArray *method_runs, bool json);

/* The figure's name in the reports. NULL past the last figure. */
const char *method_run_figure_name(size_t figure);

/* Both return SVG, for g_free. */
char *method_runs_plot_days(const GPtrArray *method_runs, size_t figure);
char *method_runs_plot_progress(const GPtrArray *method_runs);
