/* What Doan and Vu add to a problem: data that tasks need, links to carry it, and clusters.
 *
 * A task runs at a site. The first sites are the machines, each alone; the rest are clusters, over
 * whose members the task is split evenly. An assignment for a grid holds sites. */
#pragma once

#include "sim/plan/scheduling_problem.h"

/* Bounds the data sets times the sites. */
#define DATA_GRID_MAX_REPLICAS 20000000

typedef struct {
    uint32_t data;
    double data_mb;
    double result_mb;
    uint32_t destination; /* the machine that wants the result */
} grid_task;

struct data_grid {
    grid_task *tasks;
    double *bandwidth_mb_s; /* from machine by to machine */
    GPtrArray *sites;       /* the members of each: a GArray of uint32_t */
    double split_overhead_s;
    uint32_t data_count;
    double *stored_at; /* data by site: 0 where there is a copy, and infinite elsewhere */
};

void data_grid_destroy(data_grid *self);

static inline const GArray *data_grid_members(const data_grid *self, uint32_t site)
{
    return self->sites->pdata[site];
}

/* When the machines and links of a grid are free, and where the replicas are, as tasks are booked.
 * Each machine and link serves its bookings in the order that they were made. */
typedef struct grid_bookings grid_bookings;

typedef struct {
    double start, finish; /* of the computation */
    double delivery;      /* of the result */
} grid_booking;

grid_bookings *grid_bookings_new(const problem *batch);
void grid_bookings_destroy(grid_bookings *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grid_bookings, grid_bookings_destroy)

/* When the task would run at the site, if its data may first move at `release`. Nothing changes
 * unless `commit` is set. */
grid_booking grid_bookings_book(grid_bookings *self, uint32_t task, uint32_t site, double release,
                                bool commit);
