#include "top/screen/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <term.h>
#include <unistd.h>

/* How long Esc waits to see whether it starts another key. */
#define ESCAPE_MS 50

static const glyph_set unicode = {.heights = L" ▁▂▃▄▅▆▇█",
                                  .levels = L"○●▲×",
                                  .bar = L'━',
                                  .half_bar = L'╸',
                                  .track = L'·',
                                  .ellipsis = L'…',
                                  .pointer = L'▸',
                                  .axis = L'│',
                                  .arrow = "→",
                                  .dot = "·",
                                  .up_down = "↑↓"};
static const glyph_set ascii = {.heights = L" _.-=+*##",
                                .levels = L".o^x",
                                .bar = L'#',
                                .half_bar = L'-',
                                .track = L'.',
                                .ellipsis = L'~',
                                .pointer = L'>',
                                .axis = L'|',
                                .arrow = "->",
                                .dot = "|",
                                .up_down = "Up/Dn"};

static struct {
    SCREEN *screen;
    FILE *keys;
    const glyph_set *glyphs;
    attr_t inks[INK_COUNT];
    sigset_t waiting_mask;
} terminal;

static volatile sig_atomic_t told_to_end;

static void on_signal(int number G_GNUC_UNUSED)
{
    told_to_end = true;
}

/* Curses has its own handlers for SIGWINCH and SIGTSTP, and leaves alone any signal that has a
 * handler already. */
static void hold_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGTSTP};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        sigaddset(&held, numbers[i]);
        if (i + 2 < G_N_ELEMENTS(numbers))
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
    sigprocmask(SIG_BLOCK, &held, &terminal.waiting_mask);
}

static bool is_set(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && value[0];
}

/* ssh often brings the name of a locale that the host lacks. The name still tells the encoding. */
static bool adopt_locale(void)
{
    if (!setlocale(LC_CTYPE, "")) {
        const char *name = g_getenv(is_set("LC_ALL")     ? "LC_ALL"
                                    : is_set("LC_CTYPE") ? "LC_CTYPE"
                                                         : "LANG");
        bool unicode_named = name && (strcasestr(name, "utf-8") || strcasestr(name, "utf8"));
        setlocale(LC_CTYPE, unicode_named ? "C.UTF-8" : "C");
    }
    return g_str_equal(nl_langinfo(CODESET), "UTF-8");
}

/* Of 256 colours, these are middle tones that show on a light ground and on a dark one. */
static void mix_inks(void)
{
    static const struct {
        attr_t attributes;
        short of_8, of_256;
    } styles[INK_COUNT] = {
        [INK_FAINT] = {A_NORMAL, 0, 244},           [INK_STRONG] = {A_BOLD, 0, 0},
        [INK_HEADING] = {A_UNDERLINE, 0, 244},      [INK_INVERSE] = {A_REVERSE, 0, 0},
        [INK_LIGHT] = {A_NORMAL, COLOR_GREEN, 35},  [INK_MIDDLE] = {A_NORMAL, COLOR_CYAN, 32},
        [INK_HEAVY] = {A_BOLD, COLOR_MAGENTA, 166}, [INK_BAD] = {A_BOLD, COLOR_RED, 197},
    };
    bool coloured =
        !is_set("NO_COLOR") && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int i = 0; i < INK_COUNT; i++) {
        short colour = (short)(COLORS >= 256 ? styles[i].of_256 : styles[i].of_8);
        terminal.inks[i] = styles[i].attributes;
        if (coloured && colour && init_pair((short)i, colour, -1) == OK)
            terminal.inks[i] |= (attr_t)COLOR_PAIR(i);
    }
}

/* This is checked first, since newterm accepts any terminal that it knows, and leaks memory if it
 * does not know the terminal. */
static bool can_move_cursor(void)
{
    if (setupterm(NULL, STDOUT_FILENO, &(int){0}) != OK)
        return false;
    bool can = tigetstr("cup");
    del_curterm(cur_term);
    return can;
}

bool terminal_open(GError **error)
{
    if (!isatty(STDOUT_FILENO))
        return fail(error, "top needs a terminal, and stdout is none; for a script, use 'shoal "
                           "peers' and 'shoal status'");
    terminal.keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keys)
        return fail_errno(error, "top cannot read keys from the terminal");
    /* The fonts of Linux's own console lack most of the blocks. */
    terminal.glyphs =
        adopt_locale() && g_strcmp0(g_getenv("TERM"), "linux") != 0 ? &unicode : &ascii;
    hold_signals();
    terminal.screen = can_move_cursor() ? newterm(NULL, stdout, terminal.keys) : NULL;
    if (!terminal.screen) {
        terminal_close();
        return fail(error,
                    "top cannot draw on the kind of terminal that TERM names; try TERM=xterm");
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_MS);
    mix_inks();
    return true;
}

void terminal_close(void)
{
    if (terminal.screen)
        endwin();
    g_clear_pointer(&terminal.screen, delscreen);
    if (terminal.keys != stdin)
        g_clear_pointer(&terminal.keys, fclose);
}

bool terminal_wait(int other)
{
    struct pollfd watched[] = {{.fd = fileno(terminal.keys), .events = POLLIN, .revents = 0},
                               {.fd = other, .events = POLLIN, .revents = 0}};
    ppoll(watched, G_N_ELEMENTS(watched), NULL, &terminal.waiting_mask);
    return !told_to_end && !(watched[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

int terminal_key(void)
{
    int key = getch();
    if (key == '\r' || key == KEY_ENTER)
        return '\n';
    return key == '\b' || key == 0x7f ? KEY_BACKSPACE : key;
}

void terminal_use(ink ink)
{
    attrset((int)terminal.inks[ink]);
}

const glyph_set *terminal_glyphs(void)
{
    return terminal.glyphs;
}
