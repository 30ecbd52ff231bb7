/* What workplace.c and harvest.c share. */
#pragma once

#include "common/files/pack.h"
#include "daemon/warden/workplace.h"

/* A path that was there before the task started. */
typedef struct {
    struct stat seen;
    bool shared;
    bool in_folder; /* it came with one, and was not itself named as an input */
} fixture;

struct workplace {
    const char *spool;
    const Recipe *recipe;
    char *path;
    bool furnished; /* with the shared inputs */
    GHashTable *fixtures;
};

bool fixture_is_intact(const fixture *known, const FTSENT *entry);

/* The path that one --out names for the task. For g_free. */
char *workplace_output(const workplace *self, size_t position, const Start *start);
