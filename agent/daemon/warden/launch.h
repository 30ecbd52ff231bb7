/* Turns a recipe and a row into a process. */
#pragma once

#include "daemon/warden/workplace.h"

#include <model.pb-c.h>
#include <warden.pb-c.h>

/* One job's recipe, and what is the same for all its tasks on this machine. */
typedef struct launcher launcher;

/* NULL if the recipe is malformed. */
launcher *launcher_new(ProtobufCBinaryData packed, const char *spool, const char *agent_name,
                       const char *mark);
void launcher_destroy(launcher *self);

const Recipe *launcher_recipe(const launcher *self);

/* NULL unless the job ships its files. */
workplace *launcher_workplace(const launcher *self);

/* Returns the process, whose stdout and stderr are the two descriptors. On failure returns -1, and
 * sets *unfit if every task of the job would fail here the same way. A program that a value names
 * is no such failure: its process says so and exits with 126 or 127, as under a shell. */
GPid launcher_spawn(launcher *self, const Start *start, int out, int err, bool *unfit,
                    GError **error);
