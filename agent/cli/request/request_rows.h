/* Finds a request's inputs among its options, its operands and stdin. */
#pragma once

#include "cli/request/request.h"

/* Adds them to the rows, and cuts them off `words`, which leaves the command. Sets *max_running if
 * --array does. */
bool request_read_rows(request *self, char **words, uint32_t *max_running, GError **error);
