/* A* over partial assignments, with a bounded frontier. */
#pragma once

#include "sim/plan/linear_relaxation.h"
#include "sim/plan/search_budget.h"

/* Shortens the assignment if it can, with ever wider frontiers up to `widest`. True if the search
 * has proved that no assignment is shorter. */
bool astar_search(const problem *batch, const relaxation *relaxed, uint32_t widest, budget *allowed,
                  uint32_t *assignment);
