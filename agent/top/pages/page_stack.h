/* One screenful. Pages stack up as they are opened, and only the top one gets news and keys. */
#pragma once

#include "top/polling/pool_snapshot.h"
#include "top/screen/scrolling_list.h"

typedef struct page page;

typedef struct {
    /* Brings the query up to date with the screen's size, and draws what news there is on the rows
     * from PAGE_TOP to before page_end(). */
    void (*draw)(page *self);

    /* Returns a page to open, or NULL. Only for a page that has been drawn with news. */
    page *(*press)(page *self, int key);

    /* Both may be NULL. The first follows each piece of news. */
    void (*digest)(page *self);
    void (*release)(page *self);
} page_type;

/* Each kind of page begins with this. */
struct page {
    const page_type *type;
    char *title;
    const char *const *keys; /* in pairs with what they do, and then NULL */
    query query;
    pool_snapshot *snapshot; /* the last that could be read; NULL before that */
    char *trouble;           /* with the latest reading */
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

/* Zeroed memory of that size, which takes the title. */
void *page_new(size_t size, const page_type *type, char *title);
void page_destroy(page *self);

/* Takes the news, and drops it if it was for another page. */
void page_hear(page *self, pool_snapshot *latest);

/* The whole screen, for the top one of the pages. */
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
