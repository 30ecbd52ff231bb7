/* The private directory in which a job that ships its files runs. The inputs are copies, so a task
 * can do what it likes with them. Those that all tasks read stay for the next, if untouched. */
#pragma once

#include "common/base/error.h"

#include <model.pb-c.h>
#include <stdio.h>
#include <warden.pb-c.h>

typedef struct workplace workplace;

/* The recipe must outlive it. */
workplace *workplace_new(const char *spool, const Recipe *recipe);
void workplace_destroy(workplace *self);

const char *workplace_path(const workplace *self);

/* Makes it the working directory, with the task's inputs and the folders for its outputs. On
 * failure it sets the result's outcome, or what is spoilt. */
bool workplace_furnish(workplace *self, const Start *start, Result *result, GError **error);

/* What a task has left. */
typedef struct {
    FILE *pack;
    GArray *claims; /* see Result */
} harvest;

bool workplace_harvest(const workplace *self, const Start *start, harvest *into, GError **error);

/* Removes all that the next task should not find. */
void workplace_tidy(workplace *self);
