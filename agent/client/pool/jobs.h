/* Finding the pool's jobs, and giving them orders. */
#pragma once

#include "client/pool/job_search.h"

/* As job_search_new, but it gives an agent that has just started the time to find its pool. */
job_search *jobs_search(client *agent, const char *match, uint32_t most, GError **error);

/* Its jobs, or an error if some may be missing. */
GPtrArray *jobs_list(client *agent, const char *match, uint32_t most, GError **error);

/* For wire_free. Of jobs with one name, the newest; it is an error if a newer one may be out of
 * reach. */
JobStatus *jobs_find(client *agent, const char *text, GError **error);

/* Also settles for the newest in sight if its state is unknown, since all that can then be said or
 * done concerns its keepers. */
JobStatus *jobs_find_even_unknown(client *agent, const char *text, GError **error);

/* As jobs_find, for JOB or JOB.N. Sets *task to 0 for the former. */
JobStatus *jobs_find_task(client *agent, const char *text, uint32_t *task, GError **error);

/* Asks for one page. */
Answer *jobs_watch(client *agent, const JobRef *job, WatchJob *watch, int64_t patience_us,
                   GError **error);

/* Calls `visit` for each result so far, with its row if the watch asks for rows. If the job's
 * state is unknown, it visits those that are at hand and then fails. */
typedef void (*result_visitor)(void *data, const Result *result, ProtobufCBinaryData row);
bool jobs_visit(client *agent, const JobRef *job, WatchJob watch, result_visitor visit, void *data,
                GError **error);

/* With no environment. Both are for wire_free of the answer. */
Answer *jobs_command_spec(client *agent, const JobRef *job, GError **error);

/* Returns once it is committed. Adds to *retried, which may be NULL. */
bool jobs_send_command(client *agent, const JobRef *job, Action action, uint32_t *retried,
                       GError **error);

/* And returns once no process of the job is left. */
bool jobs_cancel(client *agent, const JobRef *job, GError **error);
bool jobs_cancel_unless_over(client *agent, const JobStatus *job, GError **error);

/* Refuses a job that is over. */
bool jobs_pause(client *agent, const JobStatus *job, GError **error);

/* Of JobStatus: the jobs that the plan relies on, less any that have been removed. NULL on error.
 */
GPtrArray *jobs_list_relied_on(client *agent, const JobSpec *spec, GError **error);

/* Fails unless the job has a task of that number. */
bool job_status_check_task(const JobStatus *status, uint32_t task, GError **error);

static inline bool job_status_is_over(const JobStatus *status)
{
    return status->phase == PHASE__SUCCEEDED || status->phase == PHASE__FAILED ||
           status->phase == PHASE__STOPPED;
}

/* Fails, and names the keepers that are needed, if the job's state is unknown. */
bool job_status_check_known(const JobStatus *status, GError **error);

/* Some of its files have been written out nowhere. */
static inline bool job_status_awaits_delivery(const JobStatus *status)
{
    return status->last_file_index > status->fetched;
}

const char *job_status_phase(const JobStatus *status);
