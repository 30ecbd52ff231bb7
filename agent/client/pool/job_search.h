/* Asks the pool's logs for their jobs, and works out whether the answer can be complete. */
#pragma once

#include "client/pool/client.h"

typedef struct {
    GPtrArray *jobs; /* of JobStatus, the newest first */

    /* These say whose jobs may be missing from them, and are NULL if nobody's are. */
    char *unreached; /* the keepers of a log that cannot be read, or may be out of date */
    char *cut_off;   /* the same; or else the rest of a pool that is cut off, or a damaged store */

    bool lacks_whole_log;  /* not even an old copy of it could be read */
    int64_t reached_at_us; /* when the last of `unreached` was still up */
    int64_t started_at_us; /* the local agent */
} job_search;

/* At most `most` from each log. An empty `match` is all. */
job_search *job_search_new(client *agent, const char *match, uint32_t most, GError **error);
void job_search_destroy(job_search *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_search, job_search_destroy)

/* Without asking any log: the names of the agents whose jobs no agent that is up can tell of. For
 * g_free; may be empty. */
char *agent_list_unreached(const Answer *agent_list);
