/* A Gantt chart, drawn as SVG: a lane for each machine, and a bar for each piece of work. */
#pragma once

#include <stddef.h>

typedef struct gantt gantt;

/* Time runs from 0 to `end`, which labels the axis with `unit`. `names` ends with NULL. */
gantt *gantt_new(const char *title, const char *const *names, double end, const char *unit);

/* `tooltip` may be NULL. Bars that follow each other in a lane get different colours. */
void gantt_bar(gantt *self, size_t lane, double start, double finish, const char *tooltip);

/* Frees the chart and returns its <svg> element, for g_free. */
char *gantt_end(gantt *self);
