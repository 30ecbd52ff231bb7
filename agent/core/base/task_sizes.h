/* How large a job's tasks are, in reference tasks.
 *
 * Where tasks differ, the first to end are the small ones, and their mean is too low. The time that
 * the running ones have had so far makes up for the bias: all the time spent, over the tasks that
 * have ended, is the usual estimate of a mean from censored samples. */
#pragma once

#include <stdint.h>

/* A task of a kind that is new is taken for a reference task, until it has run for longer. */
#define UNKNOWN_SIZE 1

/* Turns that went by tasks would let long ones hog the pool, so a job's next turn is put back by
 * this many of its run times. With a figure of 2, two jobs would share a slot evenly by time. This
 * figure lets short tasks overtake, which is what keeps the mean response low when the pool is
 * overloaded. */
#define HANDICAP_TASKS 100

/* The mean of recent sizes. Zero is empty. */
typedef struct {
    double mean;
    double samples;
} size_mean;

/* What a home has seen of one job. Zero is nothing. */
typedef struct {
    size_mean ended;

    /* The job's running tasks had together run for `spent` at `as_of_us`, and `spent` grows by
     * `spent_rate` a second. `longest` and `longest_rate` say the same of the task that had run
     * longest. */
    int64_t as_of_us;
    double spent, spent_rate;
    double longest, longest_rate;
} job_sizes;

/* The mean follows about the last `memory` sizes. */
void size_mean_add(size_mean *self, double size, double memory);

/* To list the running tasks afresh, call job_sizes_restart, and then job_sizes_add_running for each
 * set of them. */
void job_sizes_restart(job_sizes *self, int64_t now_us);
void job_sizes_add_running(job_sizes *self, uint32_t tasks, int64_t started_us, double slowness);

/* The mean size of the job's tasks, or 0 if there is no telling. `usual` is the mean of the job's
 * kind, or 0. `variance` is the variance of the logarithms of sizes within jobs of that kind. */
double job_sizes_mean(const job_sizes *self, int64_t now_us, double usual, double variance);
