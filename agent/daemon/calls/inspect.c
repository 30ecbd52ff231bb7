/* What an agent tells of its own past load. */
#include "daemon/calls/pending.h"
#include "daemon/upkeep/upkeep.h"

static LoadSample describe_sample(const load_sample *kept, int64_t wall_offset_us)
{
    static const Level levels[] = {
        [LIGHT] = LEVEL__LEVEL_LIGHT, [MIDDLE] = LEVEL__LEVEL_MIDDLE, [HEAVY] = LEVEL__LEVEL_HEAVY};
    LoadSample sample = LOAD_SAMPLE__INIT;
    sample.at_us = kept->from_us + wall_offset_us;
    sample.tno = kept->tno;
    sample.ptu_s = kept->ptu_s;
    sample.vql_s = kept->vql_s;
    sample.peak_vql_s = kept->peak_vql_s;
    sample.level = levels[load_sample_level(kept)];
    return sample;
}

static GPtrArray *list_samples(const agent *host, const Inspect *asked, int64_t *until_at_us)
{
    GPtrArray *samples = g_ptr_array_new_with_free_func(g_free);
    int64_t now_at_us = g_get_real_time(), offset_us = now_at_us - clock_now_us();
    *until_at_us = asked->until_at_us ? MIN(asked->until_at_us, now_at_us) : now_at_us;
    if (!asked->with_samples)
        return samples;
    g_autoptr(GArray) kept = load_history_between(
        upkeep_history(host->upkeep), asked->since_at_us - offset_us, *until_at_us - offset_us);
    for (guint i = 0; i < kept->len; i++) {
        LoadSample sample = describe_sample(&g_array_index(kept, load_sample, i), offset_us);
        g_ptr_array_add(samples, g_memdup2(&sample, sizeof sample));
    }
    return samples;
}

void serve_inspect(pending *self)
{
    Insight insight = INSIGHT__INIT;
    g_autoptr(GPtrArray) samples =
        list_samples(self->host, self->call->inspect, &insight.until_at_us);
    insight.samples = (LoadSample **)samples->pdata;
    insight.n_samples = samples->len;
    self->answer.insight = &insight;
    serve_gauge(self);
}
