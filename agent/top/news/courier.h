/* Reads the news again and again in a thread of its own, so that keys work while an agent hangs. */
#pragma once

#include "top/news/news.h"

typedef struct courier courier;

/* It alone uses the client from now on. With an interval of 0 it chooses one for the pool's size.
 */
courier *courier_new(client *agent, int64_t interval_us);
void courier_destroy(courier *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(courier, courier_destroy)

/* A query that differs from the last is read at once. */
void courier_ask(courier *self, const query *asked);

/* Readable when there is news. */
int courier_bell(const courier *self);

/* The latest, for news_destroy; NULL if there has been none since the last call. */
news *courier_take(courier *self);
