/* The lexer keeps a stack of nesting levels, each with its state and the character that closes it.
 * It also collects the current word, to notice `sh -c` and `eval`. The script that follows either
 * of those is fed, without its quotes, to an inner lexer. */
#include "client/template/shell_lexer.h"

typedef struct {
    shell_state state;
    char closer;
} nesting_level;

struct lexer {
    GArray *levels;
    GString *fed;
    bool escaping;
    GString *word; /* so far, without its quotes */
    enum {
        NO_SHELL,
        AFTER_SHELL,
        AFTER_FLAG,
        AFTER_EVAL
    } expecting;
    lexer *inner;
    char *delimiter; /* of a here-document that is open, or starts at the next line */
    bool literal;
};

bool is_shell(const char *word)
{
    const char *slash = strrchr(word, '/');
    return g_strv_contains((const char *[]){"sh", "bash", "dash", "zsh", "ksh", NULL},
                           slash ? slash + 1 : word);
}

bool is_script_flag(const char *word)
{
    return word[0] == '-' && strchr(word, 'c') && !word[1 + strspn(word + 1, G_CSET_a_2_z)];
}

static void enter(lexer *self, shell_state state, char closer)
{
    g_array_append_val(self->levels, ((nesting_level){.state = state, .closer = closer}));
}

static void leave(lexer *self)
{
    g_array_set_size(self->levels, MAX(self->levels->len - 1, 1));
}

static nesting_level *top(const lexer *self)
{
    return &g_array_index(self->levels, nesting_level, self->levels->len - 1);
}

lexer *lexer_new(void)
{
    lexer *self = g_new(lexer, 1);
    *self = (lexer){.levels = g_array_new(FALSE, FALSE, sizeof(nesting_level)),
                    .fed = g_string_new("\n"),
                    .word = g_string_new(NULL)};
    enter(self, IN_CODE, '\0');
    return self;
}

void lexer_destroy(lexer *self)
{
    if (!self)
        return;
    g_array_unref(self->levels);
    g_string_free(self->fed, TRUE);
    g_string_free(self->word, TRUE);
    lexer_destroy(self->inner);
    g_free(self->delimiter);
    g_free(self);
}

shell_state lexer_state(const lexer *self)
{
    return top(self)->state;
}

bool lexer_is_escaping(const lexer *self)
{
    return self->escaping;
}

const lexer *lexer_inner(const lexer *self)
{
    return self->inner;
}

static char previous(const lexer *self)
{
    return self->fed->str[self->fed->len - 1];
}

bool lexer_is_between_commands(const lexer *self)
{
    return strchr(";&|(", previous(self));
}

static const char *current_line(const lexer *self)
{
    return strrchr(self->fed->str, '\n') + 1;
}

static void add_to_word(lexer *self, char next)
{
    g_string_append_c(self->word, next);
    if (self->inner)
        lexer_feed(self->inner, next);
}

static void end_word(lexer *self, char by)
{
    const char *word = self->word->str;
    bool ends_command = by != ' ' && by != '\t';
    if (!ends_command && (!word[0] || self->expecting == AFTER_EVAL)) {
        if (self->inner)
            lexer_feed(self->inner, by);
        return;
    }
    if (ends_command || self->expecting == AFTER_FLAG)
        self->expecting = NO_SHELL;
    else if (self->expecting == AFTER_SHELL)
        self->expecting = is_script_flag(word) ? AFTER_FLAG : AFTER_SHELL;
    else
        self->expecting = is_shell(word)              ? AFTER_SHELL
                          : g_str_equal(word, "eval") ? AFTER_EVAL
                                                      : NO_SHELL;
    lexer_destroy(self->inner);
    self->inner = self->expecting >= AFTER_FLAG ? lexer_new() : NULL;
    g_string_truncate(self->word, 0);
}

static void open_heredoc(lexer *self)
{
    if (!strstr(current_line(self), "<<"))
        return;
    g_autoptr(GRegex) form =
        g_regex_new("(?<!<)<<-?\\s*(['\"\\\\]?)([A-Za-z_]\\w*)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, current_line(self), 0, &match))
        return;
    g_autofree char *quote = g_match_info_fetch(match, 1);
    g_free(self->delimiter);
    self->delimiter = g_match_info_fetch(match, 2);
    enter(self, quote[0] ? IN_LITERAL_HEREDOC : IN_HEREDOC, '\0');
}

/* Opens an expansion, which works alike in code, double quotes and here-documents. False if `next`
 * opens nothing. */
static bool open_expansion(lexer *self, char next)
{
    bool after_dollar = previous(self) == '$';
    if (next == '`')
        enter(self, IN_CODE, '`');
    else if (after_dollar && next == '(')
        enter(self, IN_CODE, ')');
    else if (after_dollar && next == '{')
        enter(self, IN_PARAMETER, '}');
    else if (after_dollar && next == '[')
        enter(self, IN_ARITHMETIC, ']');
    else
        return false;
    return true;
}

static void feed_code(lexer *self, char next)
{
    if (next == '\'')
        enter(self, previous(self) == '$' ? IN_ANSI_QUOTES : IN_SINGLE_QUOTES, next);
    else if (next == '"')
        enter(self, IN_DOUBLE_QUOTES, next);
    else if (next == '#' && strchr(" \t\n;&|(", previous(self)))
        enter(self, IN_COMMENT, '\0');
    else if (next == '(' && previous(self) == '(')
        enter(self, IN_ARITHMETIC, ')');
    else if (!open_expansion(self, next) && next == '(')
        enter(self, IN_CODE, ')');
    if (strchr(" \t\n;&|(`", next))
        end_word(self, next);
    else if (next != '\'' && next != '"')
        add_to_word(self, next);
    if (next == '\n')
        open_heredoc(self);
}

static void feed_unescaped(lexer *self, char next)
{
    shell_state state = lexer_state(self);
    bool in_heredoc = state == IN_HEREDOC || state == IN_LITERAL_HEREDOC;
    if (next == top(self)->closer) {
        leave(self);
    } else if (in_heredoc && next == '\n') {
        if (g_str_equal(current_line(self) + strspn(current_line(self), "\t"), self->delimiter))
            leave(self);
    } else if (state == IN_CODE) {
        feed_code(self, next);
    } else if (state == IN_COMMENT && next == '\n') {
        leave(self);
        feed_code(self, next);
    } else if (state == IN_ARITHMETIC && next == '(') {
        enter(self, IN_ARITHMETIC, ')');
    } else if (state != IN_COMMENT && state != IN_LITERAL_HEREDOC) {
        bool expands = state != IN_SINGLE_QUOTES && state != IN_ANSI_QUOTES;
        if (!(expands && open_expansion(self, next)) && !in_heredoc)
            add_to_word(self, next);
    }
}

void lexer_feed(lexer *self, char next)
{
    shell_state state = lexer_state(self);
    bool escapable =
        state != IN_SINGLE_QUOTES && state != IN_COMMENT && state != IN_LITERAL_HEREDOC;
    bool escaped = self->escaping;
    self->escaping = !escaped && escapable && next == '\\';
    if (escaped)
        add_to_word(self, next);
    else if (!self->escaping)
        feed_unescaped(self, next);
    g_string_append_c(self->fed, escaped ? '_' : next);
}

/* Outside $(( )), bash does arithmetic where a line has one of these around the value. */
static const struct {
    const char *clue; /* a quick test that spares most scripts the regular expressions */
    const char *before;
    const char *after;
} evaluations[] = {
    {"${", "\\$\\{[^}]*(\\[|:(?![-=+?]))[^}]*$", ""}, /* a subscript or an offset */
    {"[", "\\w\\[[^] ]*$", "^[^] ]*\\]\\+?="},        /* a subscript that is assigned to */
    {"[[", "\\[\\[[^]]*\\s-(eq|ne|lt|le|gt|ge|v)\\s+\\S*$", ""},
    {"[[", "\\[\\[[^]]*$", "^\\S*\\s+-(eq|ne|lt|le|gt|ge)\\s"},
    {"let", "(^|[;&|({]|\\b(do|then|else)\\s)\\s*let\\s[^;&|]*$", ""},
    {" -", "\\b(declare|local|typeset)\\s+-\\w*i\\w*\\s[^;&|]*$", ""},
};

bool lexer_evaluates(const lexer *self, const char *rest)
{
    for (guint i = self->levels->len; i-- > 0;) {
        shell_state state = g_array_index(self->levels, nesting_level, i).state;
        if (state == IN_ARITHMETIC)
            return true;
        if (state == IN_CODE)
            break;
    }
    const char *line = current_line(self);
    for (size_t i = 0; i < G_N_ELEMENTS(evaluations); i++)
        if (strstr(line, evaluations[i].clue) &&
            g_regex_match_simple(evaluations[i].before, line, G_REGEX_RAW, 0) &&
            g_regex_match_simple(evaluations[i].after, rest, G_REGEX_RAW, 0))
            return true;
    return false;
}

bool lexer_keeps_zeros(const lexer *self)
{
    return g_ascii_isdigit(previous(self)) ||
           (previous(self) == '[' && strstr(self->fed->str, " -A "));
}
