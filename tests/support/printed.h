/* What shoal-sim prints as JSON. */
#pragma once

#include "sim/plan/grid/grid_json.h" /* for g_autoptr(json_t) */

/* Runs it with those arguments and --json, and fails the test unless it succeeds. For json_decref.
 */
json_t *simulate(const char *arguments);

/* Fails the test unless the object has a number under that key. */
double number_in(const json_t *object, const char *key);
