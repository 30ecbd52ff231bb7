/* How a script refers to a value, wherever in its syntax the value stands. */
#pragma once

#include "client/template/shell_lexer.h"

#include <model.pb-c.h>

/* Text that gives the variable's value as (part of) one word at this point. In a script within the
 * script, it is text that reaches the inner shell as such a reference. For g_free; NULL if there is
 * no way. */
char *reference_to(const lexer *shell, const char *name);

/* For showing the value itself there. */
Quoting quoting_in(shell_state state);
