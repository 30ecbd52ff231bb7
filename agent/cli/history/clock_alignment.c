/* Each result is dated by its runner's clock. An agent that is up says how wrong its clock is. If
 * an agent is down, or its clock has been set since, the order of the log reveals a large error.
 * That agent's work is then moved to begin with the rest. */
#include "cli/history/agent_job_share.h"
#include "core/base/limits.h"

/* A result can be late by a lease. An agent that answered is believed up to the longest lease. */
#define SLACK_US (FIRST_LEASE_MS * MS)
#define TRUSTED_SLACK_US (MAX_LEASE_MS * MS)

static int64_t first_at_us(const part *self)
{
    return self->first_at_us - self->ahead_us;
}

static int64_t last_at_us(const part *self)
{
    return self->last_at_us - self->ahead_us;
}

static bool is_better_reference(const part *one, const part *other)
{
    if (!one->timed || !other->timed || one->agent->answered == other->agent->answered)
        return one->timed > other->timed;
    return one->agent->answered;
}

static bool is_impossible(const part *self, const part *reference, int64_t submitted_at_us,
                          int64_t now_at_us)
{
    int64_t slack_us = self->agent->answered ? TRUSTED_SLACK_US : SLACK_US;
    bool too_late = self->first_version < reference->last_version &&
                    first_at_us(self) > last_at_us(reference) + slack_us;
    bool too_early = self->last_version > reference->first_version &&
                     last_at_us(self) < first_at_us(reference) - slack_us;
    return too_late || too_early ||
           last_at_us(self) > MAX(now_at_us, last_at_us(reference)) + slack_us ||
           first_at_us(self) < MIN(submitted_at_us, first_at_us(reference)) - slack_us;
}

void parts_align(part *parts, size_t count, int64_t submitted_at_us, int64_t now_at_us)
{
    const part *reference = parts;
    for (part *each = parts; each < parts + count; each++) {
        each->ahead_us = each->agent->ahead_us;
        reference = is_better_reference(each, reference) ? each : reference;
    }
    for (part *each = parts; each < parts + count; each++) {
        each->guessed = each->timed && each != reference &&
                        is_impossible(each, reference, submitted_at_us, now_at_us);
        if (each->guessed)
            each->ahead_us = each->first_at_us - first_at_us(reference);
    }
}
