#include "core/keeping/home/docket.h"

#include "core/data/atlas.h"
#include "core/data/costs.h"
#include "core/keeping/ledger/fit.h"

#include <math.h>

/* Only the longest tasks jump the queue. Each of the rest is too small a part of the job to spoil
 * its end, and leaving them in order keeps the waiting set a few spans. */
#define LEADERS 4096

/* Tasks within a factor of 1.4 count as equals, and keep their order. */
#define CLASSES_PER_OCTAVE 2

/* Within twice that, all tasks do: two runs of one task can differ as much. */
#define EVEN_CLASSES 2

/* How far down the queue a runner's own tasks are sought: to give them, and to forecast. */
#define CHOICE_TASKS 512
#define GLANCE_TASKS 32

typedef struct {
    uint32_t task;
    int32_t class; /* of its cost */
} leader;

struct docket {
    context *context;
    log_id log;
    const job *job;
    const manifest *inputs;
    uint32_t blocked; /* the job's blocked tasks, when the others were ranked */
    bool uneven;
    GArray *leaders; /* the longest first */
    spans leading;   /* the same, as a set */
    guint front;     /* no leader before this waits */
    uint32_t waiting;
    spans chosen;
    GHashTable *sent; /* the set of notable holdings that some runner has been sent for */
};

typedef struct {
    guint leader;
    uint32_t span;
    uint32_t offset;
} cursor;

static reading reading_of(const docket *self, uint32_t task)
{
    return self->inputs ? manifest_reading(self->inputs, task) : (reading){0};
}

static double remembered(const docket *self, reading task)
{
    return task.signature ? costs_recall(self->context->costs, task.signature) : 0;
}

/* What the remembered tasks cost for each byte, so that the others can be ranked beside them. */
static double cost_per_byte(const docket *self, uint32_t tasks)
{
    double cost = 0, bytes = 0;
    for (uint32_t task = 1; task <= tasks; task++) {
        reading own = reading_of(self, task);
        cost += remembered(self, own);
        bytes += remembered(self, own) > 0 ? (double)own.size_bytes + 1 : 0;
    }
    return cost > 0 ? cost / bytes : 1;
}

static int longest_first(const void *left, const void *right)
{
    const leader *first = left;
    const leader *second = right;
    return first->class != second->class ? second->class - first->class
                                         : (int)first->task - (int)second->task;
}

static void nominate(docket *self, span tasks, double per_byte)
{
    for (; tasks.count; tasks.first++, tasks.count--) {
        reading own = reading_of(self, tasks.first);
        double cost = remembered(self, own);
        cost = cost > 0 ? cost : per_byte * ((double)own.size_bytes + 1);
        leader added = {.task = tasks.first,
                        .class = (int32_t)floor(CLASSES_PER_OCTAVE * log2(cost))};
        g_array_append_val(self->leaders, added);
    }
}

static void rank(docket *self)
{
    uint32_t tasks = self->inputs ? manifest_tasks(self->inputs) : 0;
    double per_byte = cost_per_byte(self, tasks);
    const spans *blocked = &self->job->blocked;
    self->blocked = blocked->tasks;
    spans_auto ranked = {0};
    spans_add(&ranked,
              (span){.first = 1, .count = self->blocked ? job_task_count(self->job) : tasks});
    for (uint32_t i = 0; i < blocked->length; i++)
        spans_move(&ranked, blocked->at[i], NULL);
    g_array_set_size(self->leaders, 0);
    for (uint32_t i = 0; i < ranked.length; i++)
        nominate(self, ranked.at[i], per_byte);
    g_array_sort(self->leaders, longest_first);
    const leader *all = (leader *)(void *)self->leaders->data;
    guint count = self->leaders->len;
    self->uneven = count && all[0].class - all[count - 1].class > EVEN_CLASSES;
    g_array_set_size(self->leaders, self->uneven || self->blocked ? MIN(count, LEADERS) : 0);
    spans_clear(&self->leading);
    for (guint i = 0; i < self->leaders->len; i++)
        spans_add_task(&self->leading, g_array_index(self->leaders, leader, i).task);
    self->front = 0;
}

docket *docket_new(context *context, log_id log, const job *job, const manifest *inputs)
{
    docket *self = g_new(docket, 1);
    *self = (docket){.context = context,
                     .log = log,
                     .job = job,
                     .inputs = inputs,
                     .leaders = g_array_new(FALSE, FALSE, sizeof(leader)),
                     .waiting = job->waiting.tasks,
                     .sent = g_hash_table_new(NULL, NULL)};
    rank(self);
    return self;
}

void docket_destroy(docket *self)
{
    if (!self)
        return;
    g_array_unref(self->leaders);
    spans_clear(&self->leading);
    spans_clear(&self->chosen);
    g_hash_table_unref(self->sent);
    g_free(self);
}

void docket_on_applied(docket *self, const Record *record)
{
    spans_auto named =
        record->body_case == RECORD__BODY_GRANT ? SPANS_OF(*record->grant, tasks) : (spans){0};
    for (uint32_t i = 0; i < named.length; i++)
        spans_move(&self->chosen, named.at[i], NULL);
    if (self->blocked != self->job->blocked.tasks)
        rank(self);
    if (self->job->waiting.tasks > self->waiting)
        self->front = 0;
    self->waiting = self->job->waiting.tasks;
}

/* The next task that could be given out: the leaders, then the rest in order. 0 after the last. */
static uint32_t next_task(docket *self, cursor *at)
{
    const spans *waiting = &self->job->waiting;
    for (at->leader = MAX(at->leader, self->front); at->leader < self->leaders->len;) {
        uint32_t task = g_array_index(self->leaders, leader, at->leader++).task;
        if (!spans_find(waiting, task))
            self->front += at->leader == self->front + 1;
        else if (!spans_find(&self->chosen, task))
            return task;
    }
    for (; at->span < waiting->length; at->span++, at->offset = 0) {
        while (at->offset < waiting->at[at->span].count) {
            uint32_t task = waiting->at[at->span].first + at->offset++;
            if (!spans_find(&self->leading, task) && !spans_find(&self->chosen, task))
                return task;
        }
    }
    return 0;
}

/* A keeper has every input, or soon will. */
static uint64_t missing_bytes(const docket *self, const member *runner, reading task)
{
    uint64_t bytes = 0;
    for (uint32_t i = member_role(runner, self->log) ? task.count : 0; i < task.count; i++)
        if (!atlas_holds(self->context->atlas, runner, task.parcels[i]))
            bytes += task.parcels[i]->name.size_bytes;
    return bytes;
}

typedef enum {
    HELD,     /* by the runner, or mostly */
    UNTRIED,  /* no other runner has been sent for it */
    CONTESTED /* one has, and would run it for less */
} nearness;

static nearness nearness_of(const docket *self, const member *runner, uint32_t task)
{
    reading own = reading_of(self, task);
    uint64_t missing = missing_bytes(self, runner, own);
    if (missing < NOTABLE_BYTES || 2 * missing < own.size_bytes)
        return own.size_bytes < NOTABLE_BYTES ? UNTRIED : HELD;
    for (uint32_t i = 0; i < own.count; i++)
        if (g_hash_table_contains(self->sent, own.parcels[i]))
            return CONTESTED;
    return UNTRIED;
}

static void send_for(docket *self, const member *runner, uint32_t task)
{
    reading read = reading_of(self, task);
    for (uint32_t i = 0; i < read.count && !member_role(runner, self->log); i++) {
        atlas_expect(self->context->atlas, runner, read.parcels[i]);
        if (task && read.parcels[i]->name.size_bytes >= NOTABLE_BYTES)
            g_hash_table_add(self->sent, read.parcels[i]);
    }
}

spans docket_choose(docket *self, const member *runner, uint32_t count, bool blind)
{
    spans given = {0};
    for (nearness most = blind ? CONTESTED : HELD; most <= CONTESTED; most++) {
        cursor at = {0};
        for (uint32_t seen = 0, task = 0;
             given.tasks < count && seen < CHOICE_TASKS + count && (task = next_task(self, &at));
             seen++) {
            if (nearness_of(self, runner, task) > most)
                continue;
            spans_add_task(&given, task);
            spans_add_task(&self->chosen, task);
            send_for(self, runner, task);
        }
    }
    send_for(self, runner, 0);
    return given;
}

static double predict(const docket *self, const Trend *measure, reading task)
{
    return fit_predict(&self->job->state, measure, 1, (double)task.size_bytes);
}

double docket_size(const docket *self, uint32_t task)
{
    reading own = task ? reading_of(self, task) : (reading){0};
    double size = remembered(self, own);
    return size > 0 ? size : predict(self, self->job->state.fit->cost, own);
}

double docket_next_size(docket *self)
{
    return docket_size(self, next_task(self, &(cursor){0}));
}

double docket_move_s(docket *self, const member *runner)
{
    cursor at = {0};
    uint32_t best = next_task(self, &at);
    for (uint32_t seen = 0, task = best; task && seen < GLANCE_TASKS;
         seen++, task = next_task(self, &at)) {
        if (nearness_of(self, runner, task) == HELD) {
            best = task;
            break;
        }
    }
    reading own = best ? reading_of(self, best) : (reading){0};
    double bytes = (double)(missing_bytes(self, runner, own) +
                            missing_bytes(self, runner, reading_of(self, 0)));
    if (self->job->state.plan->submitter && self->job->state.plan->submitter != runner->id)
        bytes += predict(self, self->job->state.fit->output, own);
    return supply_move_s(self->context->supply, runner, bytes);
}

bool docket_is_uneven(const docket *self)
{
    return self->uneven;
}

uint64_t docket_largest_bytes(const docket *self)
{
    uint64_t largest = 0;
    uint32_t tasks = self->inputs ? manifest_tasks(self->inputs) : 0;
    bool all = self->blocked || !self->leaders->len;
    for (uint32_t i = 0; i < (self->blocked ? tasks : MIN(LEADERS, tasks)); i++) {
        uint32_t task = all ? i + 1 : g_array_index(self->leaders, leader, i).task;
        uint64_t bytes = reading_of(self, task).size_bytes;
        largest = bytes > largest && job_owes(self->job, task) ? bytes : largest;
    }
    return largest;
}
