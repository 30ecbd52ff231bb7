/* Prints the results of studies. */
#pragma once

#include "draw/table_writer.h"
#include "sim/balance/policy_study.h"

/* The metric's key in CSV and JSON. NULL past the last metric. */
const char *findings_key(size_t index);

/* Fills the next cell with a value of this metric. */
void findings_cell(table *rows, metric which, double value);

/* Prints a row for each study, with every metric. The columns never vary. */
void findings_print_rows(const study *studies, size_t count, table_format format);

/* Prints one study for people to read, with a line for each metric. */
void findings_print_one(const study *done);
