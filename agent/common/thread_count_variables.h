/* The variables that tell common libraries how many threads to start. Left alone, most start one
 * for each core of the machine, in every task. */
#pragma once

#include <stdbool.h>

/* Has a task's --cpus. */
#define CPUS_VARIABLE "SHOAL_CPUS"

#define OPENMP_VARIABLE "OMP_NUM_THREADS"

typedef struct {
    const char *name;
    bool follows_openmp; /* when it is not set, its library reads OPENMP_VARIABLE */
} thread_variable;

/* Ends with one whose name is NULL. */
extern const thread_variable thread_variables[];
