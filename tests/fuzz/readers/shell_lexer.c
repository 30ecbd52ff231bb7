/* The shell lexer's promises:
 *   - In a script built from a grammar, the lexer knows at each point what encloses that point.
 *   - In any text, a reference to a value can be made anywhere outside a literal here-document,
 *     and the reference leaves the quoting as it found it.
 * No script is ever run. */
#include "client/template/shell_lexer.h"
#include "client/template/shell_quoting.h"
#include "tests/fuzz/readers/targets.h"

#define MAX_NESTING 6

/* Each `eval` or `sh -c` around a reference doubles its backslashes. */
#define MAX_INNER_SCRIPTS 5

typedef struct {
    const char *opening;
    const char *closing;
    shell_state inside;
    bool is_expansion;   /* so it may stand in double quotes and here-documents too */
    bool is_whole_lines; /* so it stands only at the top of the script */
    bool has_expansions;
    const char *text[6]; /* that changes nothing inside it */
} construct;

static const construct script = {
    .inside = IN_CODE, .has_expansions = true, .text = {"x", " ", "\\'", "\\\"", "a#b", "; "}};

static const construct constructs[] = {
    {.opening = "'",
     .closing = "'",
     .inside = IN_SINGLE_QUOTES,
     .text = {"\\", "\"", "$(", "`", " #", "\n"}},
    {.opening = "$'",
     .closing = "'",
     .inside = IN_ANSI_QUOTES,
     .text = {"\\'", "\"", "$(", "`", " #", "\\\\"}},
    {.opening = "\"",
     .closing = "\"",
     .inside = IN_DOUBLE_QUOTES,
     .has_expansions = true,
     .text = {"'", "\\\"", "\\$(", ")", " #", "\\`"}},
    {.opening = "$( ",
     .closing = " )",
     .inside = IN_CODE,
     .is_expansion = true,
     .has_expansions = true,
     .text = {"x", " ", "\\)", "\\'", "a#b", "; "}},
    {.opening = "${x:-",
     .closing = "}",
     .inside = IN_PARAMETER,
     .is_expansion = true,
     .has_expansions = true,
     .text = {"x", " ", "\\}", "#", "/", "%"}},
    {.opening = "$((",
     .closing = "))",
     .inside = IN_ARITHMETIC,
     .is_expansion = true,
     .has_expansions = true,
     .text = {"1", " ", "(2)", "+", "16#f", "*"}},
    {.opening = " #",
     .closing = "\n",
     .inside = IN_COMMENT,
     .is_whole_lines = true,
     .text = {"'", "\"", "$(", "`", "\\", " "}},
    {.opening = " cat <<END\n",
     .closing = "\nEND\n",
     .inside = IN_HEREDOC,
     .is_whole_lines = true,
     .has_expansions = true,
     .text = {"'", "\"", " #", "\n", " END ", "\\$("}},
    {.opening = " cat <<'END'\n",
     .closing = "\nEND\n",
     .inside = IN_LITERAL_HEREDOC,
     .is_whole_lines = true,
     .text = {"'", "$(", "`", "\n", " END ", "\\"}},
};

static void feed(lexer *shell, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        lexer_feed(shell, text[i]);
}

static void feed_and_expect(lexer *shell, GString *fed, const char *text, shell_state expected)
{
    feed(shell, text, strlen(text));
    g_string_append(fed, text);
    if (lexer_state(shell) != expected ||
        (expected == IN_ARITHMETIC && !lexer_evaluates(shell, "")))
        g_error("the state is %d, not %d, after: %s", lexer_state(shell), expected, fed->str);
}

static bool may_hold(const construct *outer, const construct *inner)
{
    if (inner->is_whole_lines)
        return outer == &script;
    /* The lexer takes a command inside arithmetic for arithmetic, since its output will be. */
    if (outer->inside == IN_ARITHMETIC && inner->inside == IN_CODE)
        return false;
    return inner->is_expansion ? outer->has_expansions : outer->inside == IN_CODE;
}

static void check_grammar(choices *from)
{
    g_autoptr(lexer) shell = lexer_new();
    g_autoptr(GString) fed = g_string_new(NULL);
    const construct *open[MAX_NESTING + 1] = {&script};
    for (size_t depth = 0; from->left || depth > 0;) {
        size_t step = choose(from, 3);
        const construct *outer = open[depth];
        const construct *inner = &CHOOSE_FROM(from, constructs);
        if (step == 0 && depth > 0) {
            feed_and_expect(shell, fed, outer->closing, open[--depth]->inside);
        } else if (step == 1 && depth < MAX_NESTING && may_hold(outer, inner)) {
            open[++depth] = inner;
            feed_and_expect(shell, fed, inner->opening, inner->inside);
        } else {
            feed_and_expect(shell, fed, CHOOSE_FROM(from, outer->text), outer->inside);
        }
    }
}

/* The script is asked what the compiler of commands would ask at a placeholder. */
static void check_reference(const char *text, size_t at)
{
    g_autoptr(lexer) shell = lexer_new();
    feed(shell, text, at);
    size_t scripts = 0;
    bool in_literal = false;
    for (const lexer *each = shell; each; each = lexer_inner(each), scripts++) {
        in_literal |= lexer_state(each) == IN_LITERAL_HEREDOC;
        if (lexer_evaluates(each, text + at))
            lexer_keeps_zeros(each);
    }
    shell_state before = lexer_state(shell);
    if (lexer_is_escaping(shell) || before == IN_COMMENT || scripts > MAX_INNER_SCRIPTS)
        return;
    g_autofree char *reference = reference_to(shell, "VALUE");
    g_assert(reference ? before != IN_LITERAL_HEREDOC && strstr(reference, "{VALUE}") : in_literal);
    if (!reference)
        return;
    feed(shell, reference, strlen(reference));
    if (lexer_state(shell) != before || lexer_is_escaping(shell))
        g_error("%s changes the quoting after: %.*s", reference, (int)at, text);
}

static void check(const uint8_t *data, size_t size)
{
    check_grammar(&(choices){.data = data, .left = size});
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    check_reference(text, strlen(text));
    check_reference(text, strlen(text) / 2);
}

const fuzz_target shell_lexer_target = {
    .name = "lexer",
    .check = check,
    .tokens = (const char *const[]){
        "'",      "\"",    "$'",   "\\",    "`",       "$(",    "$((",         ")",  "${",
        "}",      "$[",    "]",    "[[ ",   " -eq ",   " #",    "\n",          " ",  ";",
        "sh -c ", "eval ", "let ", "<<E\n", "<<'E'\n", "\nE\n", "declare -A ", "a[", NULL}};
