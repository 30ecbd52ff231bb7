/* What the parts of a report share. */
#pragma once

#include "draw/lanes.h"
#include "draw/report/chronicle.h"
#include "draw/report/profile.h"

/* These keep a page under 2 MB. */
#define MOST_BARS 2000
#define MOST_LANES 128
#define MOST_FAULTS 200
#define MOST_LISTED 10

typedef struct {
    uint32_t index;
    char *name;
    uint32_t slots;
    double speed;
    uint64_t attempts;
    profile busy;         /* seconds of all attempts, */
    profile wasted;       /* and of those that failed or were lost */
    profile ends[FATES];  /* of failed and lost attempts */
    profile vql, watched; /* VQL times seconds, and those seconds */
    GHashTable *received; /* attempts, by giver; both are numbers in pointers */
} actor;

typedef struct {
    uint32_t agent;
    double from_s, to_s;
    char *what;
} fault;

struct chronicle {
    char *title, *subject, *origin;
    GString *remarks[TOPICS];
    GPtrArray *actors;
    GArray *faults;
    stint_teller *teller;
    void *teller_data;

    GArray *stints;   /* all of them, or NULL once they are more than MOST_BARS */
    GArray *slowest;  /* the slowest first */
    GArray *troubles; /* the earliest that failed or were lost */
    uint64_t attempts[FATES];
    uint64_t results[FATES];

    double begin_s, end_s;
    profile work;    /* the sizes of results, by when they were ready */
    double latest_s; /* by which each could have ended, with the fastest agent to itself */
};

static inline const actor *actor_at(const chronicle *self, uint32_t index)
{
    return self->actors->pdata[index];
}

uint32_t actor_slots(const actor *self);

/* "7", "2.7, attempt 3". For g_free. */
char *stint_name(const stint *self);

const char *fate_word(fate which);

/* cast.c: the agents that get a lane, which is all or the busiest, in their own order. */
typedef struct {
    size_t count;
    const actor *actors[MOST_LANES];
    const char *names[MOST_LANES];
} cast;

cast cast_of(const chronicle *self);

/* Lanes over the chronicle's time, which is also cut into columns a few pixels wide. */
typedef struct {
    cast cast;
    lanes frame;
    double end_s;
    size_t columns;
} timetable;

timetable timetable_begin(const chronicle *self, canvas sheet, const legend *key, double tallest);
double timetable_x(const timetable *self, double time_s);

/* Where a column begins. */
double timetable_time_s(const timetable *self, size_t column);

/* bound.c */
typedef struct {
    double makespan_s;
    double by_work_s; /* no schedule on these agents beats either of these two */
    double by_task_s;
    uint64_t slots;
    double busy_share;
} bound;

bound bound_of(const chronicle *self);

/* Each is an <svg> element for g_free, or NULL if there is nothing to show. */
typedef char *figure(const chronicle *self, canvas sheet);
figure timeline_draw, loads_draw, flows_draw;

/* tables.c: each appends a table's HTML. */
void tables_list_stints(const chronicle *self, const GArray *stints, GString *page);
void tables_list_faults(const chronicle *self, GString *page);
void tables_list_agents(const chronicle *self, GString *page);
