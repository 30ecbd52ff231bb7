#include "common/process_limits.h"

#include "core/base/units.h"

#include <sched.h>

/* What systemd and Linux give a login. */
#define USUAL_MOST_FILES 524288
#define USUAL_STACK_BYTES (8 * MIB)

/* The limits at which a process is killed or cannot get memory. */
static const char *const names[RLIMIT_NLIMITS] = {[RLIMIT_CPU] = "processor time",
                                                  [RLIMIT_FSIZE] = "file size",
                                                  [RLIMIT_DATA] = "data size",
                                                  [RLIMIT_STACK] = "stack size",
                                                  [RLIMIT_AS] = "virtual memory"};

static void add(process_limits *self, uint32_t resource, struct rlimit values)
{
    Limit *added = &self->limits[self->count++];
    limit__init(added);
    added->resource = resource;
    added->soft = values.rlim_cur;
    added->hard = values.rlim_max;
}

process_limits process_limits_own(void)
{
    process_limits own = {0};
    struct rlimit values;
    for (uint32_t resource = 0; resource < RLIMIT_NLIMITS; resource++)
        if (resource != RLIMIT_NICE && resource != RLIMIT_RTPRIO &&
            getrlimit(resource, &values) == 0)
            add(&own, resource, values);
    return own;
}

process_limits process_limits_for(const CommandSpec *command_spec, const char **lacking)
{
    process_limits changes = {0};
    *lacking = NULL;
    for (size_t i = 0; i < MIN(command_spec->n_limits, RLIMIT_NLIMITS); i++) {
        const Limit *wanted = command_spec->limits[i];
        struct rlimit own;
        if (wanted->resource >= RLIMIT_NLIMITS || getrlimit(wanted->resource, &own) != 0)
            continue;
        struct rlimit allowed = {.rlim_cur = MIN(wanted->soft, own.rlim_max),
                                 .rlim_max = MIN(wanted->hard, own.rlim_max)};
        if (allowed.rlim_cur < wanted->soft && names[wanted->resource])
            *lacking = names[wanted->resource];
        if (allowed.rlim_cur != own.rlim_cur || allowed.rlim_max != own.rlim_max)
            add(&changes, wanted->resource, allowed);
    }
    return changes;
}

void process_limits_apply(const process_limits *self)
{
    for (const Limit *each = self->limits; each < self->limits + self->count; each++)
        setrlimit(each->resource, &(struct rlimit){.rlim_cur = each->soft, .rlim_max = each->hard});
}

/* Only a privileged process may raise a hard limit. */
static void lift(uint32_t resource, rlim_t soft, rlim_t hard)
{
    struct rlimit own;
    getrlimit(resource, &own);
    setrlimit(resource,
              &(struct rlimit){.rlim_cur = own.rlim_cur, .rlim_max = MAX(own.rlim_max, hard)});
    getrlimit(resource, &own);
    own.rlim_cur = CLAMP(soft, own.rlim_cur, own.rlim_max);
    setrlimit(resource, &own);
}

void process_limits_lift(void)
{
    static const uint32_t unlimited[] = {RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA,
                                         RLIMIT_RSS, RLIMIT_AS,    RLIMIT_NPROC};
    for (size_t i = 0; i < G_N_ELEMENTS(unlimited); i++)
        lift(unlimited[i], RLIM_INFINITY, RLIM_INFINITY);
    lift(RLIMIT_STACK, USUAL_STACK_BYTES, RLIM_INFINITY);
    lift(RLIMIT_CORE, 0, RLIM_INFINITY);
    lift(RLIMIT_NOFILE, FD_SETSIZE, USUAL_MOST_FILES);
    cpu_set_t all; /* the kernel keeps only the cores that the control group allows */
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
}
