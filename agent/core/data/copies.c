#include "core/data/copies.h"

#include "core/base/result.h"
#include "core/data/depot.h"

#define AT_ONCE 4
#define RETRY_US (500 * MS)
#define HOPELESS_MISSES 40
#define HOPELESS_RETRY_US MINUTE

typedef struct {
    Blob blob;
    agent_id runner; /* that waits to be told; 0 if none does */
    uint64_t epoch;
    agent_id source; /* of the last fetch */
    bool committed;
    bool fetching;
    uint32_t tries;
    uint32_t misses; /* tries at a source that did not have it */
    int64_t retry_us;
} need;

struct copies {
    context *context;
    GHashTable *needs;
    GQueue ready;    /* to be fetched, oldest first */
    GQueue deferred; /* after a failure */
    GQueue hopeless; /* after many */
    uint32_t fetching;
};

copies *copies_new(context *context)
{
    copies *self = g_new0(copies, 1);
    self->context = context;
    self->needs = id_table_new(g_free);
    return self;
}

void copies_destroy(copies *self)
{
    if (!self)
        return;
    g_queue_clear(&self->ready);
    g_queue_clear(&self->deferred);
    g_queue_clear(&self->hopeless);
    g_hash_table_unref(self->needs);
    g_free(self);
}

static need *ensure(copies *self, const Blob *blob)
{
    need *wanted = id_table_find(self->needs, blob->id);
    if (wanted)
        return wanted;
    wanted = g_new0(need, 1);
    wanted->blob = *blob;
    wanted->blob.base = ((Blob)BLOB__INIT).base;
    g_hash_table_insert(self->needs, &wanted->blob.id, wanted);
    g_queue_push_tail(&self->ready, wanted);
    return wanted;
}

static store_effect place_of(const Blob *blob)
{
    return (store_effect){.kind = STORE_PUT,
                          .shelf = SHELF__LACKED,
                          .log = blob->log,
                          .job = blob->job,
                          .key = blob->id,
                          .last_key = blob->id,
                          .lazy = true};
}

void copies_on_keep(copies *self, const member *runner, const Keep *keep)
{
    need *wanted = ensure(self, keep->blob);
    wanted->runner = runner->id;
    wanted->epoch = keep->epoch;
}

void copies_need(copies *self, const Blob *blob)
{
    ensure(self, blob)->committed = true;
    context_put(self->context, place_of(blob), blob);
}

static void answer(copies *self, const need *asked, pull_verdict verdict)
{
    const member *runner = members_find(self->context->members, asked->runner);
    Kept kept = KEPT__INIT;
    kept.blob = asked->blob.id;
    kept.epoch = asked->epoch;
    kept.refused = verdict != PULL_DONE;
    kept.lost = verdict == PULL_LOST;
    if (runner)
        context_send(self->context, runner, &kept);
}

static void finish(copies *self, const need *met)
{
    answer(self, met, PULL_DONE);
    store_effect place = place_of(&met->blob);
    place.kind = STORE_ERASE;
    if (met->committed)
        context_store(self->context, place);
}

void copies_on_fetched(copies *self, uint64_t blob, pull_verdict verdict)
{
    need *wanted = id_table_find(self->needs, blob);
    if (!wanted || !wanted->fetching)
        return;
    wanted->fetching = false;
    self->fetching--;
    bool fetched = verdict == PULL_DONE;
    if (fetched)
        finish(self, wanted);
    else if ((verdict == PULL_LOST && wanted->source == wanted->runner) ||
             (verdict == PULL_NO_ROOM &&
              !depot_shed(self->context->depot, blob_bytes(&wanted->blob))))
        answer(self, wanted, verdict);
    if (fetched || !wanted->committed) { /* a runner asks again */
        g_hash_table_remove(self->needs, &blob);
        return;
    }
    wanted->runner = 0;
    wanted->tries++;
    /* Output that may still be had is never given up, or the keeper that has it could be dismissed.
     * Until gossip names the home, this agent does not know whom to ask. */
    wanted->misses += (verdict == PULL_FAILED || verdict == PULL_LOST) &&
                      members_home_of(self->context->members, wanted->blob.log);
    bool hopeful = wanted->misses < HOPELESS_MISSES;
    wanted->retry_us = self->context->now_us + (hopeful ? RETRY_US : HOPELESS_RETRY_US);
    g_queue_push_tail(hopeful ? &self->deferred : &self->hopeless, wanted);
}

void copies_forget(copies *self, log_id log, job_key job)
{
    FOR_EACH_VALUE (need, wanted, self->needs) {
        if (wanted->blob.log != log || (job && wanted->blob.job != job))
            continue;
        self->fetching -= wanted->fetching;
        if (!g_queue_remove(&self->ready, wanted) && !g_queue_remove(&self->deferred, wanted))
            g_queue_remove(&self->hopeless, wanted);
        g_hash_table_iter_remove(&wanted_cursor);
    }
}

bool copies_lacking(const copies *self, log_id log)
{
    FOR_EACH_VALUE (need, wanted, self->needs)
        if (wanted->blob.log == log && wanted->committed && wanted->misses < HOPELESS_MISSES)
            return true;
    return false;
}

/* By turns the home, as the likeliest to have it, and any other agent that keeps the log.
 * Failing those this one, which may have it. */
static agent_id choose_source(copies *self, const need *wanted)
{
    const members *table = self->context->members;
    if (wanted->runner)
        return wanted->runner;
    const member *home = wanted->tries % 2 ? NULL : members_home_of(table, wanted->blob.log);
    if (home && home != members_self(table))
        return home->id;
    agent_id source = self->context->id;
    for (uint32_t i = 1, seen = 0; i < members_count(table); i++) {
        const member *peer = members_at(table, i);
        if (member_is_alive(peer) && member_role(peer, wanted->blob.log) &&
            rng_below(&self->context->random, ++seen) == 0)
            source = peer->id;
    }
    return source;
}

static void revive(copies *self, GQueue *failed)
{
    while (failed->length && context_due(self->context, ((need *)failed->head->data)->retry_us))
        g_queue_push_tail(&self->ready, g_queue_pop_head(failed));
}

void copies_tick(copies *self)
{
    revive(self, &self->deferred);
    revive(self, &self->hopeless);
    for (; self->fetching < AT_ONCE && self->ready.length; self->fetching++) {
        need *next = g_queue_pop_head(&self->ready);
        next->fetching = true;
        next->source = choose_source(self, next);
        context_emit(self->context,
                     (effect){.kind = EFFECT_FETCH, .copy = {next->blob, next->source}});
    }
}
