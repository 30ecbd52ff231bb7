#include "sim/faults/network_links.h"

/* Long enough to outlast a lease, an election and a restart. */
#define LATEST_US (8 * SECOND)

static double draw_chance(links *self, double most)
{
    return rng_chance(self->random, 0.5) ? rng_between(self->random, 0, most) : 0;
}

void links_degrade(links *self)
{
    self->loss = draw_chance(self, 0.25);
    self->repeat = draw_chance(self, 0.25);
    self->lateness = draw_chance(self, 0.2);
    g_autofree char *description =
        g_strdup_printf("links lose %.0f%%, repeat %.0f%% and delay %.0f%%", 100 * self->loss,
                        100 * self->repeat, 100 * self->lateness);
    run_trace_note(self->journal, NULL, "%s", description);
    html_report_data_set_open_fault(self->journal->html_report_data, NULL,
                                    self->loss + self->repeat + self->lateness > 0 ? description
                                                                                   : NULL);
}

void links_partition(links *self, const machine *around, int64_t until_us)
{
    uint32_t all = (1U << world_size(self->journal->world)) - 1;
    uint32_t inside = 1U << around->index;
    inside |= rng_chance(self->random, 0.4) ? rng_below(self->random, all) : 0;
    uint32_t outside =
        ~inside & (rng_chance(self->random, 0.3) ? rng_below(self->random, all) : all);
    uint32_t ways = rng_chance(self->random, 0.5)
                        ? 3
                        : 1 + rng_below(self->random, 2); /* bit 0 is outwards, bit 1 inwards */
    link_cut cut = {
        .until_us = until_us,
        .flap_us = rng_chance(self->random, 0.25) ? (50 + rng_below(self->random, 1500)) * MS : 0};
    for (uint32_t i = 0; i < MAX_MACHINES; i++)
        for (uint32_t j = 0; j < MAX_MACHINES; j++)
            if ((ways & inside >> i & outside >> j & 1) ||
                (ways >> 1 & outside >> i & inside >> j & 1))
                self->cuts[i][j] = cut;
    for (uint32_t i = 0; i < world_size(self->journal->world); i++)
        if (inside >> i & 1)
            html_report_data_add_fault(self->journal->html_report_data, i, until_us,
                                       "is cut off from others");
    static const char *const directions[] = {"", "to", "from", "to and from"};
    self->journal->counts[COUNT_PARTITIONS]++;
    run_trace_note(self->journal, NULL, "machines %#x are cut off %s %#x%s until %.4f", inside,
                   directions[ways], outside, cut.flap_us ? ", on and off," : "",
                   seconds_of(until_us));
}

void links_heal(links *self)
{
    html_report_data_set_open_fault(self->journal->html_report_data, NULL, NULL);
    *self = (links){.journal = self->journal, .random = self->random};
}

static bool drops(links *self, const machine *from, const machine *to)
{
    int64_t now_us = world_now_us(self->journal->world);
    link_cut cut = self->cuts[from->index][to->index];
    return (now_us < cut.until_us && (!cut.flap_us || now_us / cut.flap_us % 2)) ||
           rng_chance(self->random, self->loss);
}

static int64_t late_us(links *self)
{
    return rng_below(self->random, LATEST_US >> rng_below(self->random, 8));
}

void links_route(links *self, const machine *from, machine *to, GBytes *bytes)
{
    world *world = self->journal->world;
    self->journal->counts[COUNT_MESSAGES]++;
    if (drops(self, from, to))
        return;
    int64_t delay_us = 100 + rng_below(self->random, 2 * MS);
    world_deliver(world, to, bytes,
                  rng_chance(self->random, self->lateness) ? late_us(self) : delay_us);
    if (rng_chance(self->random, self->repeat))
        world_deliver(world, to, bytes, late_us(self));
}

int64_t links_copy_us(links *self, const machine *from, const machine *to)
{
    if (from->paused || drops(self, from, to) || drops(self, to, from))
        return -1;
    return rng_chance(self->random, self->lateness) ? late_us(self) : 10 * MS;
}
