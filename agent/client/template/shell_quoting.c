#include "client/template/shell_quoting.h"

char *reference_to(const lexer *shell, const char *name)
{
    shell_state state = lexer_state(shell);
    if (!lexer_inner(shell) || state == IN_ARITHMETIC || state == IN_PARAMETER ||
        state >= IN_COMMENT) {
        const char *opening = state == IN_SINGLE_QUOTES || state == IN_ANSI_QUOTES ? "'\""
                              : state == IN_CODE || state == IN_PARAMETER          ? "\""
                                                                                   : "";
        const char *closing = state == IN_SINGLE_QUOTES ? "\"'"
                              : state == IN_ANSI_QUOTES ? "\"$'"
                                                        : opening;
        return state == IN_LITERAL_HEREDOC ? NULL
                                           : g_strconcat(opening, "${", name, "}", closing, NULL);
    }
    g_autofree char *inner = reference_to(lexer_inner(shell), name);
    GString *escaped = inner ? g_string_new(NULL) : NULL;
    for (const char *each = inner; each && *each; each++) {
        const char *special = state == IN_SINGLE_QUOTES   ? "'"
                              : state == IN_DOUBLE_QUOTES ? "\"\\$"
                              : state == IN_ANSI_QUOTES   ? "'\\"
                                                          : "\"\\$'";
        if (strchr(special, *each))
            g_string_append(escaped, state == IN_SINGLE_QUOTES ? "'\\'" : "\\");
        g_string_append_c(escaped, *each);
    }
    return escaped ? g_string_free(escaped, FALSE) : NULL;
}

Quoting quoting_in(shell_state state)
{
    return state == IN_SINGLE_QUOTES || state == IN_ANSI_QUOTES ? QUOTING__IN_SINGLE
           : state == IN_DOUBLE_QUOTES || state == IN_HEREDOC   ? QUOTING__IN_DOUBLE
                                                                : QUOTING__BARE;
}
