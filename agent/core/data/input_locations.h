/* Which peers hold which notable stored inputs, as far as a home has heard. The record is only a
 * guide: to be wrong costs a transfer. */
#pragma once

#include "core/data/input_cache.h"

input_locations *input_locations_new(context *context);
void input_locations_destroy(input_locations *self);

/* Asks peers what they hold, unless they have just been asked. */
void input_locations_query(input_locations *self);

void input_locations_on_query(input_locations *self, const member *from,
                              const QueryHoldings *query);
void input_locations_on_holdings(input_locations *self, const member *from,
                                 const Holdings *holdings);

/* The agent has been given a task that reads the stored input. */
void input_locations_expect(input_locations *self, const member *agent, const holding *input);

bool input_locations_holds(const input_locations *self, const member *agent, const holding *input);
