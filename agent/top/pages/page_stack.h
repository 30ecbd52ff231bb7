/* A page is one screenful. Pages stack up as they are opened, and only the top one gets snapshots
 * and keys. */
#pragma once

#include "top/polling/pool_snapshot.h"
#include "top/screen/scrolling_list.h"

typedef struct page page;

typedef struct {
    /* Brings the query up to date with the screen's size, and draws the snapshot, if there is one,
     * on the rows from PAGE_TOP to before page_end(). */
    void (*draw)(page *self);

    /* Returns a page to open, or NULL. Only for a page that has been drawn with a snapshot. */
    page *(*press)(page *self, int key);

    /* Both may be NULL. `digest` is called after each new snapshot. */
    void (*digest)(page *self);
    void (*release)(page *self);
} page_type;

/* Each kind of page begins with this struct. */
struct page {
    const page_type *type;
    char *title;
    const char *const *keys; /* pairs of a key and what it does, and then NULL */
    query query;
    pool_snapshot *snapshot; /* the last that could be read; NULL before that */
    char *trouble;           /* why the latest poll failed; NULL if it did not */
};

#define PAGE_TOP 1

/* The last row is for the keys. */
static inline int page_end(void)
{
    return LINES - 1;
}

page *pool_page_new(void);
page *agent_page_new(const Member *agent, int span);
page *job_page_new(const JobStatus *job, bool only_failures);
page *output_page_new(const JobStatus *job, const task_row *task);

/* Returns a zeroed page of `size` bytes, which takes ownership of the title. */
void *page_new(size_t size, const page_type *type, char *title);
void page_destroy(page *self);

/* Takes ownership of the snapshot, and drops it if it was for another page. */
void page_update(page *self, pool_snapshot *latest);

/* Draws the whole screen, for the page on top of the stack. */
void pages_draw(const GPtrArray *pages);

/* A wall-clock time as "09:41:07". For g_free. */
char *time_of_day(int64_t at_us);

static inline ink task_ink(const task_row *task)
{
    return (const ink[]){[TASK_IDLE] = INK_FAINT,
                         [TASK_RUNNING] = INK_MIDDLE,
                         [TASK_SUCCEEDED] = INK_LIGHT,
                         [TASK_FAILED] = INK_BAD}[task->state];
}
