/* How a script refers to a value, wherever in its syntax the value stands. */
#pragma once

#include "client/template/shell_lexer.h"

#include <model.pb-c.h>

/* Text that gives the variable's value as one word, or part of one, at the lexer's position. Inside
 * a nested script, the text is quoted so that it reaches the inner shell as such a reference. For
 * g_free; NULL if no such text exists. */
char *reference_to(const lexer *shell, const char *name);

/* The quoting with which to show the value itself in that state. */
Quoting quoting_in(shell_state state);
