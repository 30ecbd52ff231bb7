/* The policies that real agents run: the core itself, hosted on simulated machines.
 *
 * There is one keeper and there are no disks, since no rival replicates or stores anything. A burst
 * is one job, and all jobs are of one kind. Agents start from a calibration within 20% of the truth
 * and learn the rest. The pool has formed before the first task arrives. */
#pragma once

#include "sim/balance/model/sim_policy.h"

extern const sim_policy hosted_adaptive;
extern const sim_policy hosted_paper;
extern const sim_policy hosted_blind; /* adaptive, but ignoring where inputs are */
