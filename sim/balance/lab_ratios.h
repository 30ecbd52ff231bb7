/* Adaptive's mean response in a lab, as a multiple of the best rival's and of the oracle's. */
#pragma once

#include "sim/balance/policy_study.h"

/* Adaptive is behind if it takes longer than the best rival by more than this share. */
#define LAB_TOLERANCE 0.05

/* Each is NAN if a policy that it needs did not run. The oracle does not count as a rival. */
typedef struct {
    double to_rival;
    double to_oracle;
} lab_ratios;

typedef struct {
    double to_rival; /* the geometric mean */
    double worst_to_rival;
    const scenario *worst_lab; /* NULL if adaptive or the rivals did not run */
    uint32_t behind;           /* labs */

    uint32_t near_labs;    /* with near links, where adaptive and the oracle ran */
    double near_to_oracle; /* the geometric mean */
} lab_summary;

/* `row` has one lab's studies, one for each policy. */
lab_ratios lab_ratios_of(const study *row, size_t policies);

/* `studies` has such a row for each lab. */
lab_summary lab_summarise(const study *studies, size_t labs, size_t policies);
