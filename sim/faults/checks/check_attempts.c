/* When an attempt may start, and by when it must have ended. */
#include "sim/faults/checks/checks_internal.h"

/* The time for a cancel to reach a runner when nothing is wrong: at worst, with the runner's next
 * renewal. */
#define CALM_CANCEL_US (1200 * MS)

static const char *why_not_start(const ground_truth *self, const job_facts *job,
                                 const task_facts *task)
{
    const job_facts *earlier = job->spec->n_after ? &self->jobs[job->spec->after[0]->job] : NULL;
    if (task->running)
        return "while an earlier attempt still ran";
    if (has_succeeded(task) || task->results > task->retries)
        return "after its result was recorded";
    if ((self->calm || job->spec->once) && task->starts > task->failures + task->retries)
        return self->calm ? "again, though nothing had gone wrong" : "again, despite --once";
    if (earlier && earlier->succeeded < earlier->spec->total)
        return "before the job that it comes after had succeeded";
    if (earlier && !earlier->removed && ground_truth_has_unwritten_files(earlier, false))
        return "before the files of the job that it comes after were delivered";
    if (job->spec->n_sample && !job->resumed && task != &job->tasks[job->spec->sample[0]] &&
        !job->ever_failed)
        return "though it was not in the sample";
    if (job->spec->max_running && job->running >= job->spec->max_running)
        return "beyond its job's limit";
    return NULL;
}

void attempts_check_start(ground_truth *self, const machine *at, const attempt_effect *start)
{
    job_facts *job = &self->jobs[start->job];
    task_facts *task = &job->tasks[start->task];
    g_autofree char *value = ground_truth_value(start->job, start->task);
    g_autoptr(GBytes) row = g_bytes_new_static(value, strlen(value) + 1);
    run_trace_note(self->journal, at, "starts %s, attempt %u", value, start->attempt);
    const char *reason =
        g_bytes_equal(row, start->row) ? why_not_start(self, job, task) : "with another's values";
    if (reason)
        run_trace_breach(self->journal, 3, "task %s started %s", value, reason);
    task->starts++;
    task->running++;
    job->running++;
    self->journal->counts[COUNT_STARTS]++;
}

/* A runner that a cancel does not reach stops when its lease runs out. */
static int64_t cancel_limit_us(const ground_truth *self, const job_facts *job)
{
    int64_t lease_us = MAX(FIRST_LEASE_MS * MS, (job->cancelled_us - job->born_us) / 10);
    return job->cancelled_us + (self->calm ? CALM_CANCEL_US : lease_us * 103 / 100);
}

void ground_truth_on_ended(ground_truth *self, const machine *at, const sim_attempt *attempt)
{
    job_facts *job = &self->jobs[attempt->job];
    run_trace_note(
        self->journal, at, "ends %" PRIu64 ".%u: %s %u", attempt->job, attempt->task,
        protobuf_c_enum_descriptor_get_value(&outcome__descriptor, (int)attempt->outcome)->name,
        attempt->status);
    job->running--;
    job->tasks[attempt->task].running--;
    job->tasks[attempt->task].failures += attempt->outcome == OUTCOME__EXITED && attempt->status;
    self->journal->counts[COUNT_LOST_ATTEMPTS] += attempt->outcome == OUTCOME__LOST;
    g_array_set_size(self->ended, MAX(self->ended->len, (guint)attempt->serial + 1));
    g_array_index(self->ended, sim_attempt, attempt->serial) = *attempt;
    if (job->cancelled_us && attempt->ends_us > cancel_limit_us(self, job))
        run_trace_breach(self->journal, 7, TASK "outlived its job's cancel", attempt->job,
                         attempt->task);
    if (self->calm && attempt->outcome == OUTCOME__LOST)
        run_trace_breach(self->journal, 3, TASK "was killed, though nothing had gone wrong",
                         attempt->job, attempt->task);
}

/* Checks that no runner still has a lease on a grant that expires. This is stricter than looking
 * for an overlap, which would also need a long task at the wrong moment. */
void attempts_check_expiry(ground_truth *self, log_id log, const Expiry *expiry)
{
    const world *world = self->journal->world;
    FOR_EACH_RUNNING (each, world) {
        const GPtrArray *grants = runner_held_grants(node_runner(each->node));
        for (guint i = 0; i < grants->len; i++) {
            const held_grant *held = grants->pdata[i];
            if (held->log == log && held->grant == expiry->grant &&
                held->lease_until_us > machine_clock_us(each, world_now_us(world)))
                run_trace_breach(self->journal, 3,
                                 "grant %" PRIu64 " expired while %s still had its lease",
                                 expiry->grant, each->identity->name);
        }
    }
}
