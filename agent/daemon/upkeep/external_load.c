#include "daemon/upkeep/external_load.h"

#include "common/clock.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <sys/times.h>
#include <unistd.h>

/* From lines such as "cpu3 USER NICE SYSTEM ...", of the cores that tasks may run on. */
static double user_ticks(const cpu_set_t *allowed)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/stat", &text, NULL, NULL);
    double ticks = 0;
    for (char *rest = text; rest && (rest = strstr(rest, "\ncpu"));) {
        guint64 core = g_ascii_strtoull(rest + strlen("\ncpu"), &rest, 10);
        ticks += CPU_ISSET(core, allowed) ? g_ascii_strtod(rest, NULL) : 0;
    }
    return ticks;
}

double external_load_sample(external_load *self, uint32_t slots)
{
    cpu_set_t allowed;
    struct tms own;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 0;
    times(&own);
    external_load before = *self;
    self->used_s = (user_ticks(&allowed) - (double)own.tms_utime) / (double)sysconf(_SC_CLK_TCK);
    self->at_us = clock_now_us();
    double cores = (self->used_s - before.used_s) / seconds_of(self->at_us - before.at_us);
    return fmax(0, cores - fmax(0, CPU_COUNT(&allowed) - (double)slots));
}
