/* An agent whose wall clock is wrong. */
#pragma once

/* As pool_start_agent, with one slot. Its clock, and its wardens', is off by `offset`, such as
 * "+120", and later by whatever the file `offset` says. */
void pool_start_with_false_clock(int agent, const char *offset);
