/* Waits for descriptors. There are no timers: each part of the daemon has a tick function that
 * returns its next deadline. */
#pragma once

#include "common/clock.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/epoll.h>

typedef struct loop loop;
typedef struct loop_watch loop_watch;

typedef void (*loop_handler)(void *data);

loop *loop_new(void);
void loop_destroy(loop *self);

/* Calls the handler whenever the descriptor can be read, or has failed. */
loop_watch *loop_add(loop *self, int fd, loop_handler handler, void *data);

/* While `wanted` is true, the handler is also called whenever the descriptor can be written. */
void loop_want_writable(loop_watch *watch, gboolean wanted);

/* Call this before closing the descriptor. Safe in a handler, and with NULL. */
void loop_remove(loop_watch *watch);

/* Asks whoever turns the loop to stop. Work under way should begin nothing new from then on. */
void loop_stop(loop *self);
bool loop_is_stopping(const loop *self);

/* Waits once, and runs the handlers. */
void loop_turn(loop *self, int64_t until_us);
