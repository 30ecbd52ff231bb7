/* The record of one search for peers to ask, and of their answers. It holds only what the search
 * was given and what it chose. The rest is worked out when a user inspects the agent, which is
 * rare. */
#pragma once

#include "core/balancing/peer_set_fitness.h"

typedef enum {
    REPLY_NONE,
    REPLY_BUSY,     /* and the request stands */
    REPLY_REFUSED,  /* and the request does not stand */
    REPLY_ACCEPTED, /* at once, or after another reply */
} reply_kind;

/* One request of a decision. */
typedef struct {
    reply_kind reply;
    int64_t replied_us;    /* when the peer first gave this reply */
    uint64_t moved_before; /* tasks that had gone to the peer before the request */
} sent_request;

typedef struct {
    int64_t at_us;     /* 0 if no decision has been made */
    job_id job;        /* the first job of the backlog */
    uint32_t standing; /* requests that stood at peers before this decision */
    uint32_t in_view;
    bit_vector chosen;
    contact *peers[WINDOW_PEERS];             /* a bit each */
    sent_request sent_requests[WINDOW_PEERS]; /* likewise, for those chosen */
    fitness_input fitness_input;
} decision;

/* The latest wave that needed peers, and found none worth a search. */
typedef struct {
    int64_t at_us;     /* 0 if there has been none */
    uint32_t standing; /* requests at peers */
    uint32_t eligible; /* other peers, that could have been asked */
} abstention;

/* Call this before the requests go out. The caller fills in `at_us`, `job` and `standing`. */
void decision_record(decision *self, const peer_window *peers, const fitness_input *input,
                     bit_vector chosen);

/* Ignores a peer that was not chosen, or that has accepted already. */
void decision_hear(decision *self, const contact *from, reply_kind reply, int64_t now_us);

/* The tasks that have gone to a chosen peer since the decision. */
uint64_t decision_moved(const decision *self, uint32_t bit);
