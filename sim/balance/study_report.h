/* One trial of a study, for a report. */
#pragma once

#include "sim/balance/policy_study.h"

/* Plays the first seed of a study that has run, at the setting that it found best. */
report_data *study_report_of(const study *done);
