/* Follows a shell script a character at a time, just far enough to know how to refer to a variable
 * at each point. A mistake here could garble a value, but never run it: the shell does not parse
 * what a variable holds. The exceptions are arithmetic and `eval`, so those are tracked too. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    IN_CODE,
    IN_SINGLE_QUOTES,
    IN_DOUBLE_QUOTES,
    IN_ANSI_QUOTES,
    IN_ARITHMETIC,
    IN_PARAMETER, /* ${...} */
    IN_COMMENT,
    IN_HEREDOC,
    IN_LITERAL_HEREDOC,
} shell_state;

typedef struct lexer lexer;

lexer *lexer_new(void);
void lexer_destroy(lexer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lexer, lexer_destroy)

void lexer_feed(lexer *self, char next);

shell_state lexer_state(const lexer *self);

/* Whether a backslash has just been fed. */
bool lexer_is_escaping(const lexer *self);

/* Whether the last character was an operator such as ; or |, so the next word would name a program.
 */
bool lexer_is_between_commands(const lexer *self);

/* Whether a value here would be evaluated as an expression. `rest` is the script after the value.
 */
bool lexer_evaluates(const lexer *self, const char *rest);

/* Whether a number's leading zeros matter here, because the number may be the rest of a longer
 * number, or the key of an associative array. */
bool lexer_keeps_zeros(const lexer *self);

/* Inside the word after `sh -c` or `eval`: the lexer of the script that this word holds. */
const lexer *lexer_inner(const lexer *self);

/* The word is `sh`, `bash` or one of their kin, with or without a directory. */
bool is_shell(const char *word);

/* The word is -c, or -ec and the like. */
bool is_script_flag(const char *word);
