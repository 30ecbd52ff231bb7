/* A small simulated pool, for tests that read as timed stories. Links take 1 ms. */
#pragma once

#include "core/keeping/ledger/job.h"
#include "sim/pool/world.h"

typedef struct {
    job_key job;
    uint32_t task;
    uint32_t agent;
    int64_t at_us;
} story_start;

typedef struct {
    world *world;
    int64_t task_us[64]; /* how long a task takes on each agent */
    bool cut_off[64];    /* no message reaches or leaves such an agent */
    GArray *starts;      /* of story_start, in order */
    uint64_t messages;

    /* Private. */
    const reply_effect *reply;
    reply_effect last_reply;
    job_key jobs;
} story;

/* Starts the agents and lets them find each other. Tasks take 1 s until told otherwise. */
story *story_new(uint64_t seed, uint32_t agents, uint32_t slots);
void story_destroy(story *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(story, story_destroy)

machine *story_agent(const story *self, uint32_t index);
int64_t story_now_us(const story *self);
void story_pass(story *self, int64_t duration_us);

/* Each returns once it is committed. All of a story's jobs are of one kind. */
job_key story_submit(story *self, uint32_t agent, uint32_t tasks);
job_key story_submit_plan(story *self, uint32_t agent, Plan plan);
void story_order(story *self, job_key job, Action action);

/* As its home has it, or NULL while it has none. */
const job *story_job(const story *self, job_key key);

/* Fails the test unless the job is over within an hour. */
const job *story_finish(story *self, job_key key);

uint32_t story_starts_on(const story *self, job_key job, uint32_t agent);
uint32_t story_starts_of(const story *self, job_key job);
