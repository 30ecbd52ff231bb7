/* Which peers hold which notable parcels, as far as a home has heard. It is only a guide: to be
 * wrong costs a transfer. */
#pragma once

#include "core/data/depot.h"

atlas *atlas_new(context *context);
void atlas_destroy(atlas *self);

/* Asks peers for news of their holdings, unless it has just done so. */
void atlas_survey(atlas *self);

void atlas_on_survey(atlas *self, const member *from, const Survey *survey);
void atlas_on_holdings(atlas *self, const member *from, const Holdings *holdings);

/* The agent has been given a task that reads the parcel. */
void atlas_expect(atlas *self, const member *agent, const holding *parcel);

bool atlas_holds(const atlas *self, const member *agent, const holding *parcel);
