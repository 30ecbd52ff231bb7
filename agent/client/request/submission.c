/* Sends a request to the pool: its inputs, then its rows in parts, and at last the seal. */
#include "client/files/custody.h"
#include "client/pool/jobs.h"
#include "client/request/agent_names.h"
#include "client/request/request.h"
#include "common/base/key.h"
#include "common/clock.h"
#include "core/base/limits.h"

/* A home removes a job that has been incomplete, with no word of it, for five minutes. */
#define RENEW_US (30 * SECOND)
#define MOST_POLL_US (50 * MS)

typedef struct {
    request *asked;
    target home;
    job_key key;
    GBytes *recipe;
    uint32_t rows;  /* that have been sent */
    offer *parcels; /* NULL if nothing is read */
    agent_id origin;
    JobStatus *job; /* once it exists */
} submission;

static void submission_clear(submission *self)
{
    offer_destroy(self->parcels);
    wire_free(self->job);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(submission, submission_clear)

static bool open_log(submission *self, GError **error)
{
    Open open = OPEN__INIT;
    open.plan = self->asked->plan;
    wire_auto Answer *opened =
        client_ask(self->asked->agent, (target){0}, &open, USUAL_PATIENCE_US / 2, error);
    if (opened)
        self->home = (target){.agent = opened->agent, .log = opened->log};
    return opened;
}

/* A pool that would refuse the job is found out first, and not after hours of reading. */
static bool read_inputs(submission *self, GError **error)
{
    request *asked = self->asked;
    if (!open_log(self, error) ||
        !(self->parcels =
              offer_new(asked->agent, self->key, shipment_bytes(asked->inputs), error)) ||
        !shipment_read(asked->inputs, asked->rows, self->parcels, asked->ignored, asked->plan,
                       error) ||
        !(self->origin = offer_flush(self->parcels, error)))
        return false;
    asked->plan->submitter = asked->recipe->ships ? self->origin : 0;
    return true;
}

static bool send_part(submission *self, Submit part, GError **error)
{
    part.job = self->key;
    part.first = self->rows + 1;
    wire_auto Answer *answer =
        client_ask(self->asked->agent, self->home, &part, USUAL_PATIENCE_US, error);
    if (!answer)
        return false;
    self->job = answer->n_jobs ? wire_copy(answer->jobs[0]) : NULL;
    self->home.agent = answer->agent;
    self->rows += part.count;
    return true;
}

static bool send_rows(submission *self, GError **error)
{
    const request *asked = self->asked;
    Submit part = SUBMIT__INIT;
    g_autoptr(GString) rows = g_string_new(NULL);
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(ProtobufCBinaryData));
    for (size_t listed_bytes = 0;
         self->rows + part.count < asked->plan->total && rows->len + listed_bytes < BATCH_BYTES;
         part.count++) {
        rows_next(asked->rows, rows);
        if (!asked->plan->consigned)
            continue;
        ProtobufCBinaryData inputs = shipment_inputs(asked->inputs, self->rows + part.count + 1);
        g_array_append_vals(own, &inputs, inputs.len > 0);
        listed_bytes += inputs.len;
    }
    Consignment inputs = CONSIGNMENT__INIT;
    inputs.origin = self->origin;
    inputs.own = (ProtobufCBinaryData *)(void *)own->data;
    inputs.n_own = own->len;
    if (asked->plan->consigned && !self->rows)
        inputs.shared = shipment_inputs(asked->inputs, 0);
    part.inputs = &inputs;
    part.rows = (ProtobufCBinaryData){rows->len, (uint8_t *)rows->str};
    part.plan = self->rows ? NULL : asked->plan;
    part.recipe = self->rows ? part.recipe : wire_view(self->recipe);
    return send_part(self, part, error);
}

static bool await_copies(submission *self, GError **error)
{
    const request *asked = self->asked;
    JobRef job = JOB_REF__INIT;
    job.log = self->home.log;
    job.job = self->key;
    Audit audit = AUDIT__INIT;
    audit.job = &job;
    audit.tasks = shipment_inputs(asked->inputs, 1).len ? asked->plan->total : 0;
    copy_progress progress = {.doing = "making a second copy of the inputs",
                              .total_bytes = shipment_bytes(asked->inputs)};
    int64_t began_us = clock_now_us();
    custody found;
    for (int64_t renewed_us = began_us; custody_check(asked->agent, &audit, &found, error);) {
        int64_t now_us = clock_now_us();
        if (found.safe || client_interrupted(asked->agent))
            return found.safe || fail_with(error, SHOAL_INTERRUPTED, "interrupted");
        if (now_us >= renewed_us + RENEW_US) {
            renewed_us = now_us;
            if (!send_part(self, (Submit)SUBMIT__INIT, error) || !offer_flush(self->parcels, error))
                return false;
        }
        progress.done_bytes = found.held_bytes;
        hooks_report_copy(asked->hooks, &progress);
        g_usleep((gulong)CLAMP((now_us - began_us) / 10, MS / 2, MOST_POLL_US));
    }
    return false;
}

static bool seal(submission *self, GError **error)
{
    Submit last = SUBMIT__INIT;
    last.seals = true;
    bool is_safe = await_copies(self, error);
    hooks_report_copy(self->asked->hooks, NULL);
    if (is_safe)
        return send_part(self, last, error);
    Control removal = CONTROL__INIT;
    removal.job = self->key;
    removal.action = ACTION__REMOVE;
    wire_free(client_ask(self->asked->agent, self->home, &removal, 0, NULL));
    return false;
}

JobStatus *request_submit(request *self, GError **error)
{
    g_autoptr(GBytes) recipe = wire_pack(self->recipe);
    if (g_bytes_get_size(recipe) > MAX_RECIPE_BYTES) {
        error_set_code(error, SHOAL_INVALID,
                       "the command and its environment are larger than the limit of 1 MiB");
        return NULL;
    }
    g_auto(submission) sent = {.asked = self, .key = random_id(), .recipe = recipe};
    bool going = request_connect(self, error) &&
                 agent_names_check(self->agent, self->plan, error) &&
                 (!self->inputs || read_inputs(&sent, error)) && open_log(&sent, error);
    while (going && sent.rows < self->plan->total)
        going = send_rows(&sent, error);
    going = going && (!self->plan->consigned || seal(&sent, error));
    if (going && !sent.job)
        error_set(error, "the pool dropped the job while it was on its way; submit it again");
    return g_steal_pointer(&sent.job);
}
