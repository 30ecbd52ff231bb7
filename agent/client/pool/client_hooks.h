/* How the library reaches the program that uses it, since it neither prints nor handles signals. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NOTICE_WARNING, /* the user should always be told */
    NOTICE_REMARK   /* about something that is going as the user asked */
} notice_kind;

/* The progress of a long copy. */
typedef struct {
    const char *doing; /* such as "reading the inputs" */
    uint64_t done_bytes;
    uint64_t total_bytes;
} copy_progress;

/* Any field may be NULL. */
typedef struct {
    void (*on_notice)(void *data, notice_kind kind, const char *text);
    void (*on_copy)(void *data, const copy_progress *progress); /* gets NULL at a copy's end */
    void *data;
    const atomic_int *interrupted; /* while this is not 0, a call that is waiting fails */
    const char *installed_file;    /* in bin/ or lib/, to find the agent by; NULL is this program */
} client_hooks;

void hooks_notify(const client_hooks *self, notice_kind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void hooks_report_copy(const client_hooks *self, const copy_progress *progress);
bool hooks_interrupted(const client_hooks *self);
