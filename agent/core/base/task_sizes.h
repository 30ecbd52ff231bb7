/* How large a job's tasks are, in reference tasks.
 *
 * Where tasks differ, the first to end are the small ones, and their mean is too low. The time that
 * the running ones have had so far makes up for that: all the time spent, over the tasks that have
 * ended, is the usual estimate of a mean from censored samples. */
#pragma once

#include <stdint.h>

/* A task of a kind that is new is taken for a reference task, until it has run for longer. */
#define UNKNOWN_SIZE 1

/* Turns that went by tasks would let long ones hog the pool, so a job's next turn is put back by
 * this many of its run times. With two, two jobs would share a slot evenly by time. This figure
 * lets short tasks overtake, which is what keeps the mean response low when the pool is overloaded.
 */
#define HANDICAP_TASKS 100

/* The mean of recent sizes. Zero is empty. */
typedef struct {
    double mean;
    double samples;
} size_mean;

/* What a home has seen of one job. Zero is nothing. */
typedef struct {
    size_mean ended;

    /* Its running tasks had had this much time in all at `as_of_us`, and it grows at this rate a
     * second. The same for the one that had had most. */
    int64_t as_of_us;
    double spent, spent_rate;
    double longest, longest_rate;
} job_sizes;

/* The mean follows about the last `memory` sizes. */
void size_mean_add(size_mean *self, double size, double memory);

/* To list the running tasks afresh: first this, then the next for each set of them. */
void job_sizes_restart(job_sizes *self, int64_t now_us);
void job_sizes_add_running(job_sizes *self, uint32_t tasks, int64_t started_us, double slowness);

/* `usual` is the mean of the job's kind, or 0, and `variance` is that of the logarithms of sizes
 * within its jobs. 0 if there is no telling. */
double job_sizes_mean(const job_sizes *self, int64_t now_us, double usual, double variance);
