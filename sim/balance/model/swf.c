#include "sim/balance/model/swf.h"

#include "draw/text.h"

#include <math.h>
#include <stdio.h>

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LARGEST_FIELD 1e15 /* whole numbers up to here are exact in a double */

enum {
    FIELD_SUBMIT = 1,
    FIELD_RUN = 3,
    FIELD_PROCESSORS = 4,
    FIELD_PROCESSORS_ASKED = 7,
    FIELD_USER = 11,
    FIELD_COUNT = 18,
};

enum {
    MOST_LINE_BYTES = 16384,
    MOST_JOBS = 10000000,
    MOST_PROCESSORS = 10000000,
};

static bool parse_fields(const char *line, double *fields, GError **error)
{
    for (int i = 0; i < FIELD_COUNT; i++) {
        line += strspn(line, BLANKS);
        size_t length = strcspn(line, BLANKS);
        if (length == 0)
            return fail(error, "a job has %d fields, and this one has %d", FIELD_COUNT, i);
        char *end = NULL;
        fields[i] = g_ascii_strtod(line, &end);
        if (end != line + length || !(fabs(fields[i]) <= LARGEST_FIELD)) {
            g_autofree char *shown = text_printable(line, MIN(length, 20));
            return fail(error, "field %d is \"%s\", not a number up to %g", i + 1, shown,
                        LARGEST_FIELD);
        }
        line = end;
    }
    return true;
}

static bool add_job(swf *self, const double *fields, GError **error)
{
    double processors = fields[FIELD_PROCESSORS];
    if (processors <= 0)
        processors = fmax(1, fields[FIELD_PROCESSORS_ASKED]);
    if (processors > MOST_PROCESSORS)
        return fail(error, "a job may have at most %d processors", MOST_PROCESSORS);
    if (self->jobs->len == MOST_JOBS)
        return fail(error, "a trace may have at most %d jobs", MOST_JOBS);
    swf_job added = {fields[FIELD_SUBMIT], fields[FIELD_RUN], (uint32_t)ceil(processors),
                     (int64_t)fields[FIELD_USER]};
    g_array_append_val(self->jobs, added);
    self->processors += added.processors;
    return true;
}

static bool add_line(swf *self, const char *line, bool last, GError **error)
{
    if (!last && !strchr(line, '\n'))
        return fail(error, "not a line of text under %d bytes; is the file compressed?",
                    MOST_LINE_BYTES);
    if (g_str_has_prefix(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    line += strspn(line, BLANKS);
    if (!*line || *line == ';' || *line == '#')
        return true;
    double fields[FIELD_COUNT];
    if (!parse_fields(line, fields, error))
        return false;
    if (fields[FIELD_SUBMIT] >= 0 && fields[FIELD_RUN] > 0)
        return add_job(self, fields, error);
    self->skipped++;
    return true;
}

static bool add_lines(swf *self, FILE *file, const char *path, GError **error)
{
    char line[MOST_LINE_BYTES];
    for (size_t number = 1; fgets(line, sizeof line, file); number++) {
        if (!add_line(self, line, feof(file), error)) {
            g_prefix_error(error, "%s, line %zu: ", path, number);
            return false;
        }
    }
    if (ferror(file))
        return fail_errno(error, "cannot read %s", path);
    if (self->jobs->len == 0)
        return fail(error, "%s has no job with both a submit time and a run time", path);
    return true;
}

static int by_submission(const void *left, const void *right)
{
    const swf_job *a = left, *b = right;
    return (a->submit_s > b->submit_s) - (a->submit_s < b->submit_s);
}

swf *swf_load(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set_errno(error, "cannot open %s", path);
        return NULL;
    }
    g_autoptr(swf) self = g_new0(swf, 1);
    self->jobs = g_array_new(FALSE, FALSE, sizeof(swf_job));
    bool loaded = add_lines(self, file, path, error);
    fclose(file);
    if (!loaded)
        return NULL;
    g_array_sort(self->jobs, by_submission);
    return g_steal_pointer(&self);
}

void swf_free(swf *self)
{
    if (self)
        g_array_unref(self->jobs);
    g_free(self);
}
