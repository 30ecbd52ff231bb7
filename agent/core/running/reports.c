/* One report to a home says all that a runner has to say of that log: it delivers results, gives
 * back tasks and asks for its leases to be renewed. The receipt says what the home still expects,
 * and the runner repeats that until it is no longer expected. */
#include "core/running/state.h"

#include "core/base/result.h"

#define RESEND_US (500 * MS)
#define MAX_VOTERS 8

typedef struct {
    log_id log;
    const member *home;
    agent_id voters[MAX_VOTERS];
    size_t n_voters;
    uint64_t epoch;
    int64_t asked_us;   /* of the last report */
    int64_t ignored_us; /* of the first report since the last receipt; 0 if there is none */
    bool summoned;
} account;

GPtrArray *reports_new_accounts(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

static account *find(const runner *self, log_id log)
{
    for (guint i = 0; i < self->accounts->len; i++)
        if (((account *)self->accounts->pdata[i])->log == log)
            return self->accounts->pdata[i];
    return NULL;
}

void reports_note_home(runner *self, log_id log, const member *home)
{
    if (!find(self, log))
        g_ptr_array_add(self->accounts, g_memdup2(&(account){.log = log}, sizeof(account)));
    find(self, log)->home = home;
}

void runner_on_summons(runner *self, const member *from, const Summons *summons)
{
    account *books = find(self, summons->log);
    if (books) {
        books->home = from;
        books->summoned = true;
    }
}

/* A tenth of the work at stake, in steps large enough that few need a record. */
static uint32_t wanted_lease_ms(const runner *self, const batch *leased)
{
    int64_t fair_ms = MIN(attempts_age_us(self, leased) / MS / 10, MAX_LEASE_MS);
    return fair_ms > leased->lease_ms * 5 / 4 || fair_ms == MAX_LEASE_MS ? (uint32_t)fair_ms
                                                                         : leased->lease_ms;
}

/* Asks the voters to copy a result's long output. True once a majority has. */
static bool is_kept(runner *self, const account *books, const batch *from, owed_result *owed)
{
    if (!result_has_blob(owed->result))
        return true;
    owed->result->kept_by = (agent_id *)(void *)owed->kept_by->data;
    owed->result->n_kept_by = owed->kept_by->len;
    Blob blob = result_blob(owed->result, from->log, from->job);
    Keep keep = KEEP__INIT;
    keep.blob = &blob;
    keep.epoch = books->epoch;
    bool ask = !owed->keep_us || self->context->now_us >= owed->keep_us + RESEND_US;
    size_t holders = 0;
    for (size_t i = 0; i < books->n_voters; i++) {
        const member *voter = members_find(self->context->members, books->voters[i]);
        if (wire_has_id(owed->result->kept_by, owed->result->n_kept_by, books->voters[i])) {
            holders++;
        } else if (voter && ask) {
            context_send(self->context, voter, &keep);
            owed->keep_us = self->context->now_us;
        }
    }
    return holders > books->n_voters / 2;
}

/* True once too few voters are left to make a majority. */
static bool note_refusal(const account *books, owed_result *owed, agent_id from)
{
    for (size_t i = 0; i < books->n_voters; i++)
        owed->refusals |= (uint32_t)(books->voters[i] == from) << i;
    return books->n_voters - (size_t)__builtin_popcount(owed->refusals) <= books->n_voters / 2;
}

void runner_on_kept(runner *self, const member *from, const Kept *kept)
{
    for (guint i = 0; i < self->batches->len; i++) {
        batch *each = self->batches->pdata[i];
        const account *books = find(self, each->log);
        for (guint j = 0; books && books->epoch == kept->epoch && j < each->results->len; j++) {
            owed_result *owed = &g_array_index(each->results, owed_result, j);
            if (owed->result->trace != kept->blob || !result_has_blob(owed->result) ||
                wire_has_id((agent_id *)(void *)owed->kept_by->data, owed->kept_by->len, from->id))
                continue;
            if (!kept->refused)
                g_array_append_val(owed->kept_by, from->id);
            else if (note_refusal(books, owed, from->id))
                batch_forfeit(each, owed, kept->lost, self->context);
            each->report_us = self->context->now_us;
        }
    }
}

typedef struct {
    Progress progress;
    GPtrArray *results;
} statement;

static void statement_destroy(void *data)
{
    g_ptr_array_unref(((statement *)data)->results);
    g_free(data);
}

static statement *state(runner *self, const account *books, batch *from, size_t *bytes)
{
    int64_t now_us = self->context->now_us;
    statement *said = g_new(statement, 1);
    *said = (statement){.progress = PROGRESS__INIT, .results = g_ptr_array_new()};
    from->report_us = NEVER;
    for (guint i = 0; i < from->results->len; i++) {
        owed_result *owed = &g_array_index(from->results, owed_result, i);
        bool in_flight = owed->sent_us && !books->summoned && now_us < owed->sent_us + RESEND_US;
        if (in_flight || *bytes > BATCH_BYTES || !is_kept(self, books, from, owed))
            continue;
        owed->sent_us = now_us;
        *bytes += protobuf_c_message_get_packed_size(&owed->result->base);
        g_ptr_array_add(said->results, owed->result);
    }
    Progress *progress = &said->progress;
    progress->job = from->job;
    progress->grant = from->grant;
    progress->lease_ms = wanted_lease_ms(self, from);
    progress->results = (Result **)said->results->pdata;
    progress->n_results = said->results->len;
    progress->ticket = from->passed.tasks ? &from->ticket : NULL;
    SPANS_LEND(*progress, started, from->running);
    SPANS_LEND(*progress, returned, from->returned);
    SPANS_LEND(*progress, passed, from->passed);
    return said;
}

static void report(runner *self, account *books)
{
    context *core = self->context;
    g_autoptr(GPtrArray) statements = g_ptr_array_new_with_free_func(statement_destroy);
    size_t bytes = 0;
    for (guint i = 0; i < self->batches->len; i++) {
        batch *each = self->batches->pdata[i];
        if (each->log == books->log && !each->closed)
            g_ptr_array_add(statements, state(self, books, each, &bytes));
    }
    Report message = REPORT__INIT;
    message.log = books->log;
    message.epoch = books->epoch;
    message.asked_us = core->now_us;
    message.grants = (Progress **)statements->pdata;
    message.n_grants = statements->len;
    context_send(core, books->home, &message);

    /* The home that has not answered may be gone, and its heir's summons lost. */
    books->ignored_us = books->ignored_us ? books->ignored_us : core->now_us;
    bool ignored = core->now_us >= books->ignored_us + RESEND_US;
    const member *heir = ignored ? members_home_of(core->members, books->log) : NULL;
    if (heir && heir != books->home)
        context_send(core, heir, &message);
    books->asked_us = core->now_us;
    books->summoned = false;
}

/* NEVER if the account has no open batch left. */
static int64_t next_report_us(const runner *self, const account *books)
{
    int64_t due_us = NEVER;
    for (guint i = 0; i < self->batches->len; i++) {
        const batch *each = self->batches->pdata[i];
        if (each->log != books->log || each->closed)
            continue;
        int64_t renew_us = each->lease_until_us - each->lease_ms * MS * 3 / 4;
        int64_t again_us = batch_owes(each) && each->report_us == NEVER ? 0 : renew_us;
        due_us = MIN(due_us, MIN(each->report_us, MAX(again_us, books->asked_us + RESEND_US)));
    }
    return books->summoned && due_us != NEVER ? 0 : due_us;
}

void runner_flush(runner *self)
{
    for (guint i = self->accounts->len; i-- > 0;) {
        account *books = self->accounts->pdata[i];
        int64_t due_us = next_report_us(self, books);
        if (due_us == NEVER) {
            g_ptr_array_remove_index(self->accounts, i);
        } else if (context_due(self->context, due_us)) {
            report(self, books);
            context_due(self->context, next_report_us(self, books));
        }
    }
}

static void obey(runner *self, const account *books, batch *leased, const Lease *lease,
                 int64_t asked_us)
{
    context *core = self->context;
    spans_auto open = SPANS_OF(*lease, open);
    batch_keep_only(leased, &open, core);
    leased->closed = !open.tasks;
    if (lease->halt)
        batch_return(leased, core->now_us);
    if (lease->halt == HALT__NOW || leased->closed)
        attempts_stop(self, leased);

    int64_t until_us = asked_us + MIN(lease->lease_ms, MAX_LEASE_MS) * MS;
    /* Most receipts come moments after the last, and are not worth waking a warden for. */
    if (until_us >= leased->lease_until_us + leased->lease_ms * MS / 8) {
        leased->lease_until_us = until_us;
        leased->lease_ms = MIN(lease->lease_ms, MAX_LEASE_MS);
        attempts_renew(self, leased);
    }
    for (guint i = 0; i < leased->results->len; i++) {
        owed_result *owed = &g_array_index(leased->results, owed_result, i);
        if (!owed->sent_us && leased->report_us == NEVER && is_kept(self, books, leased, owed))
            leased->report_us = core->now_us;
    }
}

static void note_voters(runner *self, account *books, const Receipt *receipt)
{
    books->epoch = receipt->epoch;
    books->n_voters = MIN(receipt->n_voters, MAX_VOTERS);
    for (size_t i = 0; i < books->n_voters; i++)
        books->voters[i] = receipt->voters[i];
    for (guint i = 0; i < self->batches->len; i++)
        if (((batch *)self->batches->pdata[i])->log == books->log)
            batch_forget_copies(self->batches->pdata[i]);
}

void runner_on_receipt(runner *self, const member *from, const Receipt *receipt)
{
    account *books = find(self, receipt->log);
    if (!books || receipt->boot != self->context->boot || receipt->asked_us > books->asked_us)
        return;
    books->home = from;
    books->ignored_us = 0;
    if (receipt->epoch != books->epoch)
        note_voters(self, books, receipt);
    for (guint i = 0; i < self->batches->len; i++) {
        batch *each = self->batches->pdata[i];
        for (size_t j = 0; each->log == books->log && !each->closed && j < receipt->n_leases; j++)
            if (receipt->leases[j]->grant == each->grant)
                obey(self, books, each, receipt->leases[j], receipt->asked_us);
    }
}
