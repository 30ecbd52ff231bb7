/* shoal-top is the program that `shoal top` executes. It is separate so that no other command pays
 * to load curses. */
#include "cli/terminal/terminal_hooks.h"
#include "common/parse_quantity.h"
#include "common/state_paths.h"
#include "common/subcommands.h"
#include "top/pages/page_stack.h"
#include "top/polling/poller.h"

#define LEAST_INTERVAL_US (100 * MS)
#define ESCAPE 27
#define CONTROL_L 12

static page *top_of(const GPtrArray *pages)
{
    return pages->pdata[pages->len - 1];
}

static void press(GPtrArray *pages, int key)
{
    page *top = top_of(pages);
    if (key == CONTROL_L) {
        clearok(curscr, TRUE);
    } else if (key == ESCAPE || key == KEY_LEFT || key == KEY_BACKSPACE) {
        g_ptr_array_set_size(pages, (gint)MAX(pages->len - 1, 1));
    } else if (top->snapshot) {
        page *opened = top->type->press(top, key == KEY_RIGHT ? '\n' : key);
        if (opened)
            g_ptr_array_add(pages, opened);
    }
}

/* Each key and each snapshot is drawn before the next is taken, as pages expect. */
static void watch(client *agent, int64_t interval_us)
{
    g_autoptr(poller) poller = poller_new(agent, interval_us);
    g_autoptr(GPtrArray) pages = g_ptr_array_new_with_free_func((GDestroyNotify)page_destroy);
    g_ptr_array_add(pages, pool_page_new());
    for (int key = ERR; key != 'q';) {
        pages_draw(pages);
        poller_ask(poller, &top_of(pages)->query);
        pool_snapshot *latest = NULL;
        while (!(latest = poller_take(poller)) && (key = terminal_key()) == ERR)
            if (!terminal_wait(poller_wake_fd(poller)))
                return;
        if (latest)
            page_update(top_of(pages), latest);
        else
            press(pages, key);
    }
}

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    g_autofree char *interval = NULL;
    const GOptionEntry options[] = {{"interval", 0, 0, G_OPTION_ARG_STRING, &interval,
                                     "Between updates (1s; longer from 26 agents on)", "TIME"},
                                    DIR_OPTION(&dir),
                                    {0}};
    int64_t interval_us = 0;
    g_auto(GStrv) operands = command_parse(self, argv, options, 0, 0, error);
    if (!operands || !parse_duration("--interval", interval, &interval_us, error))
        return 0;
    if (interval && interval_us < LEAST_INTERVAL_US)
        return fail(error, "--interval must be 100ms or more");
    g_autoptr(client) agent = client_open(dir, &terminal_hooks, error);
    if (!agent || !terminal_open(error))
        return 0;
    watch(agent, interval_us);
    terminal_close();
    return 0;
}

static const command top_command = {
    .name = "top",
    .operands = "",
    .summary = "Watch the pool's agents, jobs and migrations, live",
    .details =
        "The arrows select an agent or a job, Enter opens it, and Esc goes back. In a job, Enter "
        "shows "
        "a\n"
        "task's output, and f lists the failures. q quits. It changes nothing in the pool. With "
        "NO_COLOR\n"
        "set it uses no colour.\n\n"
        "Examples:\n"
        "  shoal top\n"
        "  ssh -t ada shoal top --interval 5s\n",
    .run = run,
};

int main(int argc G_GNUC_UNUSED, char **argv)
{
    const command *const commands[] = {&top_command, NULL};
    return program_main(&(program){.name = "shoal",
                                   .summary = "The live view of Shoal.",
                                   .examples = "",
                                   .commands = commands},
                        argv);
}
