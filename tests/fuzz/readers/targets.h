/* The fuzz targets that read bytes from outside: a script, a CSV file or a pack of files. Both
 * libFuzzer (main.c) and a seeded test (../test_seeded.c) drive them. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    const char *name;
    /* Aborts if the reader breaks one of its promises on this input. */
    void (*check)(const uint8_t *data, size_t size);
    const char *const *tokens; /* that mean something to the reader; ends with NULL */
} fuzz_target;

extern const fuzz_target shell_lexer_target;
extern const fuzz_target csv_reader_target;
extern const fuzz_target pack_reader_target;

/* An input, read as a series of decisions. */
typedef struct {
    const uint8_t *data;
    size_t left;
} choices;

/* Below `count`; 0 once the input is used up. */
static inline size_t choose(choices *from, size_t count)
{
    if (!from->left)
        return 0;
    from->left--;
    return *from->data++ % count;
}

#define CHOOSE_FROM(from, array) ((array)[choose(from, G_N_ELEMENTS(array))])
