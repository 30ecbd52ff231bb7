/* Prints how adaptive fared in labs drawn at random: a row for each lab, and then a summary. */
#pragma once

#include "sim/balance/policy_study.h"

/* The studies have run, and lie in a grid with a row for each lab and a column for each policy. */
void lab_table_print(const study *studies, size_t labs, size_t policies, metric shown);
