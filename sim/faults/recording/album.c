#include "sim/faults/recording/album.h"

#include "sim/faults/recording/journal.h"

#include <math.h>

#define LINKS MAX_MACHINES

typedef struct {
    char *what; /* NULL if all is well */
    double since_s;
} ailment;

struct album {
    const world *world;
    chronicle *told;
    onlooker *onlooker;
    GHashTable *givers; /* by the serial of an attempt */
    GArray *stints;     /* in the order in which they ended */
    ailment ailments[LINKS + 1];
};

static double now_s(const album *self)
{
    return seconds_of(world_now_us(self->world));
}

album *album_new(const world *pool, chronicle *told)
{
    if (!told)
        return NULL;
    for (uint32_t i = 0; i < world_size(pool); i++) {
        const Member *each = world_machine(pool, i)->identity;
        chronicle_add_agent(told, each->name, each->capacity->cpus, 1);
    }
    album *self = g_new(album, 1);
    *self = (album){.world = pool,
                    .told = told,
                    .onlooker = onlooker_new(told, world_size(pool)),
                    .givers = g_hash_table_new(NULL, NULL),
                    .stints = g_array_new(FALSE, FALSE, sizeof(stint))};
    return self;
}

void album_on_step(album *self, const machine *at)
{
    if (self)
        onlooker_see(self->onlooker, at, now_s(self));
}

void album_on_start(album *self, const machine *at, const sim_attempt *attempt)
{
    if (self)
        g_hash_table_insert(self->givers, GSIZE_TO_POINTER(attempt->serial),
                            GUINT_TO_POINTER(onlooker_giver(self->world, at, attempt)));
}

static fate fate_of(const sim_attempt *attempt)
{
    if (attempt->outcome == OUTCOME__EXITED)
        return attempt->status ? FATE_FAILED : FATE_SUCCEEDED;
    return attempt->outcome == OUTCOME__LOST ? FATE_LOST : FATE_CANCELLED;
}

void album_on_end(album *self, const machine *at, const sim_attempt *attempt, int64_t ready_us)
{
    if (!self)
        return;
    double run_s = seconds_of(attempt->ends_us - attempt->started_us);
    stint ended = {.job = (uint32_t)attempt->job,
                   .task = attempt->task,
                   .attempt = attempt->attempt,
                   .agent = at->index,
                   .giver = GPOINTER_TO_UINT(
                       g_hash_table_lookup(self->givers, GSIZE_TO_POINTER(attempt->serial))),
                   .fate = fate_of(attempt),
                   .ready_s = seconds_of(ready_us),
                   .start_s = seconds_of(attempt->started_us),
                   .run_s = run_s,
                   .size_s = run_s};
    g_array_append_val(self->stints, ended);
}

static void close_ailment(album *self, uint32_t index, double end_s)
{
    ailment *last = &self->ailments[index];
    if (last->what)
        chronicle_add_fault(self->told, index == LINKS ? NO_AGENT : index, last->since_s, end_s,
                            last->what);
    g_clear_pointer(&last->what, g_free);
}

void album_set_ailment(album *self, const machine *at, const char *what)
{
    if (!self)
        return;
    uint32_t index = at ? at->index : LINKS;
    close_ailment(self, index, now_s(self));
    self->ailments[index] = (ailment){.what = g_strdup(what), .since_s = now_s(self)};
}

void album_add_fault(album *self, uint32_t index, int64_t until_us, const char *what)
{
    if (self)
        chronicle_add_fault(self->told, index, now_s(self), seconds_of(until_us), what);
}

void album_end(album *self)
{
    if (!self)
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = self->stints->len; i-- > 0;) {
        stint *each = &g_array_index(self->stints, stint, i);
        each->superseded =
            !g_hash_table_add(seen, GUINT_TO_POINTER(each->task * MAX_JOBS + each->job));
        chronicle_add_stint(self->told, each);
    }
    for (uint32_t i = 0; i <= LINKS; i++)
        close_ailment(self, i, INFINITY);
    onlooker_end(self->onlooker, now_s(self));
    g_hash_table_unref(self->givers);
    g_array_unref(self->stints);
    g_free(self);
}
