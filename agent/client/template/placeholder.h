/* Recognises {} {.} {/} {//} {/.} {#}, and the same with a column's number or name in front. */
#pragma once

#include "common/base/error.h"

#include <model.pb-c.h>

#define ALL_COLUMNS UINT32_MAX

typedef struct {
    uint32_t width;
    char **names; /* `width` of them, or NULL if no input has names */
} columns;

typedef struct {
    size_t length; /* of the text that it takes up; 0 if there is none here */
    PieceKind
        form; /* PIECE_KIND__TEXT for an escape such as {{1}}, which stands for its inner text */
    uint32_t column;
} placeholder;

/* Looks at text[at]. Braces that are no placeholder are left alone, as are those after a dollar
 * sign. False for what looks meant as one, and cannot be. */
bool placeholder_read(const char *text, size_t at, const columns *known, placeholder *found,
                      GError **error);

/* placeholder_read would refuse some part of the text. */
bool placeholder_has_mistake(const char *text, const columns *known);

/* Some placeholder in the text takes values by their position: {}, {2} and their forms. */
bool placeholder_has_unnamed(const char *text);

/* The highest number that follows a brace, up to MAX_COLUMNS; 0 if none does. */
size_t placeholder_highest_position(const char *text);

/* Some placeholder in the text uses one of the names. */
bool placeholder_names_column(const char *text, const columns *known);
