/* One trial of a study, for a report. */
#pragma once

#include "sim/balance/study.h"

/* Plays the first seed of a study that has run, at the setting that it found best. */
chronicle *portrait_of_study(const study *done);
