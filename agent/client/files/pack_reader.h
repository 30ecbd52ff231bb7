/* The pack of a result's files, as a stream: from the result, or from a keeper if it is long. */
#pragma once

#include "client/pool/client.h"

#include <stdio.h>

/* All three must outlive the stream, which is for fclose. If a keeper fails it, it sets *error. */
FILE *pack_reader_open(client *agent, const JobRef *job, const Result *result, GError **error);
