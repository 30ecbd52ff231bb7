/* The variables that tell common libraries how many threads to start. Left alone, most start one
 * for each core of the machine, in every task. */
#pragma once

#include <stdbool.h>

/* Holds a task's --cpus. */
#define CPUS_VARIABLE "SHOAL_CPUS"

#define OPENMP_VARIABLE "OMP_NUM_THREADS"

typedef struct {
    const char *name;
    bool follows_openmp; /* the library reads OPENMP_VARIABLE if this variable is not set */
} thread_variable;

/* Ends with an entry whose name is NULL. */
extern const thread_variable thread_variables[];
