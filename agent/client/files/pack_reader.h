/* The pack of a result's files, as a stream. A short pack is read from the result itself, and a
 * long pack from a keeper. */
#pragma once

#include "client/pool/client.h"

#include <stdio.h>

/* The arguments must outlive the stream, which is for fclose. If a read from a keeper fails, the
 * stream sets *error. */
FILE *pack_reader_open(client *agent, const JobRef *job, const Result *result, GError **error);
