/* Reads a problem: a grid if the file's name ends in .json, and otherwise a matrix of tasks by
 * machines, which may have a column headed "arrival" and a row labelled "price". */
#pragma once

#include "sim/plan/scheduling_problem.h"

/* `machines` says how to fold a bare list of times into rows. If it is 0, the list must have the
 * length of Braun's benchmarks, or be a .csv file, which then describes one machine. */
problem *problem_file_read(const char *path, size_t machines, GError **error);
