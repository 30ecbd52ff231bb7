#include "daemon/warden/launch.h"

#include "common/expand.h"
#include "common/paths.h"
#include "common/place.h"
#include "daemon/warden/priority.h"
#include "daemon/warden/tree.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct launcher {
    Recipe *recipe;
    workplace *workplace;
    char *directory;
    GStrv environment;
    char *program; /* NULL if the values choose it */
    bool checked;
};

/* The submitter's, with this host's own in place of those that it left out. */
static GStrv environment_for(const Recipe *recipe, const char *agent_name, const char *mark)
{
    g_autofree const char **given = row_values(recipe->environment);
    GStrv environment = g_strdupv((char **)given);
    for (const char *const *name = (const char *[]){"HOME", "HOSTNAME", "TMPDIR", NULL}; *name;
         name++)
        if (g_getenv(*name))
            environment = g_environ_setenv(environment, *name, g_getenv(*name), FALSE);
    for (size_t i = 0; i < recipe->n_variables; i++) {
        g_autofree char *name = expand_word(recipe->variables[i], (const char *[]){NULL}, 0);
        environment = g_environ_unsetenv(environment, g_strdelimit(name, "=", '\0'));
    }
    environment = g_environ_setenv(environment, "SHOAL_AGENT", agent_name, TRUE);
    return g_environ_setenv(environment, RUNNER_VARIABLE, mark, TRUE);
}

launcher *launcher_new(ProtobufCBinaryData packed, const char *spool, const char *agent_name,
                       const char *mark)
{
    wire_auto Recipe *recipe = wire_unpack(&recipe__descriptor, packed.data, packed.len);
    if (!recipe || !recipe->n_words)
        return NULL;
    launcher *self = g_new0(launcher, 1);
    self->workplace = recipe->ships ? workplace_new(spool, recipe) : NULL;
    self->directory =
        recipe->ships ? g_strdup(workplace_path(self->workplace)) : wire_text(recipe->directory);
    self->environment = environment_for(recipe, agent_name, mark);
    self->environment = g_environ_setenv(self->environment, "PWD", self->directory, TRUE);
    self->recipe = g_steal_pointer(&recipe);
    return self;
}

void launcher_destroy(launcher *self)
{
    if (!self)
        return;
    workplace_destroy(self->workplace);
    wire_free(self->recipe);
    g_free(self->directory);
    g_strfreev(self->environment);
    g_free(self->program);
    g_free(self);
}

const Recipe *launcher_recipe(const launcher *self)
{
    return self->recipe;
}

workplace *launcher_workplace(const launcher *self)
{
    return self->workplace;
}

static char *find(const launcher *self, const char *name)
{
    return program_find(name, g_environ_getenv(self->environment, "PATH"), self->directory);
}

static bool check_program(launcher *self, GError **error)
{
    const Recipe *recipe = self->recipe;
    const Word *first = recipe->words[0];
    if (first->n_pieces != 1 || first->pieces[0]->form != FORM__TEXT)
        return true;
    g_autofree char *name =
        wire_text(recipe->program.len ? recipe->program : first->pieces[0]->text);
    self->program = find(self, name);
    if (self->program)
        return true;
    g_autofree char *path = g_canonicalize_filename(name, self->directory);
    if (strchr(name, '/') && access(path, F_OK) == 0)
        return fail(error, "may not execute %s", name);
    return fail(error, "cannot find the program %s", name);
}

/* This machine has all that the job needs. */
static bool check(launcher *self, GError **error)
{
    const Recipe *recipe = self->recipe;
    Place here;
    if (!place_of(self->directory, &here))
        return fail_errno(error, "cannot enter the directory %s", self->directory);
    if (!recipe->ships && recipe->place->inode && !place_is_same(&here, recipe->place))
        return fail(error,
                    "does not share the directory %s: it has another of that name, which "
                    "--wd would vouch for",
                    self->directory);
    for (size_t i = 0; i < recipe->n_required; i++) {
        g_autofree char *path = wire_text(recipe->required[i]);
        if (access(path, F_OK) != 0)
            return fail(error, "lacks %s", path);
    }
    return check_program(self, error);
}

static GPtrArray *variables_for(const launcher *self, const Start *start, const char *const *values)
{
    GPtrArray *own = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(own, g_strconcat("SHOAL_JOB=", start->job, NULL));
    g_ptr_array_add(own, g_strdup_printf("SHOAL_TASK=%u", start->task));
    g_ptr_array_add(own, g_strdup_printf("SHOAL_ATTEMPT=%u", start->attempt));
    g_ptr_array_add(own, g_strconcat("CUDA_VISIBLE_DEVICES=", start->gpus, NULL));
    if (!g_environ_getenv(self->environment, "OMP_NUM_THREADS"))
        g_ptr_array_add(own, g_strdup_printf("OMP_NUM_THREADS=%u", start->cpus));
    for (size_t i = 0; i < self->recipe->n_variables; i++)
        g_ptr_array_add(own, expand_word(self->recipe->variables[i], values, start->task));
    return own;
}

typedef struct {
    const char *program;
    char **argv;
    char **envp;
    const char *directory;
    mode_t umask;
    int out;
    int err;
    volatile bool entered; /* these two are the child's answer */
    volatile int failure;
} birth;

/* Runs on the warden's memory, which waits: so only system calls. */
static G_GNUC_NORETURN void become_task(birth *task)
{
    sigset_t none;
    sigemptyset(&none);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0);
    setpriority(PRIO_PROCESS, 0, TASK_NICENESS);
    umask(task->umask);
    dup2(task->out, STDOUT_FILENO);
    dup2(task->err, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &none, NULL);
    task->entered = chdir(task->directory) == 0;
    if (task->entered)
        execvpe(task->program, task->argv, task->envp);
    task->failure = errno;
    _exit(errno == ENOENT ? 127 : 126);
}

/* Not posix_spawn, which cannot tie the child's life to the warden's or tell a missing directory
 * from a missing program, and spends 64 system calls on signal handlers that a warden lacks. */
static GPid give_birth(birth *task)
{
    GPid child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        become_task(task); /* NOLINT(clang-analyzer-unix.Vfork) */
    if (child < 0)
        task->failure = errno;
    return child;
}

static GPid explain(const launcher *self, const birth *task, GPid child, bool *unfit,
                    GError **error)
{
    if (child > 0 && task->entered && !self->program && task->failure != E2BIG) {
        dprintf(task->err, "%.1000s: %s\n", task->argv[0], g_strerror(task->failure));
        return child;
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    errno = task->failure;
    *unfit = child > 0 && errno != E2BIG && errno != ENOMEM && errno != EAGAIN && errno != ETXTBSY;
    if (child > 0 && !task->entered)
        error_set_errno(error, "cannot enter the directory %s", self->directory);
    else
        error_set_errno(error, "cannot start %.1000s", task->argv[0]);
    return -1;
}

GPid launcher_spawn(launcher *self, const Start *start, int out, int err, bool *unfit,
                    GError **error)
{
    self->checked = self->checked || check(self, error);
    *unfit = !self->checked;
    if (*unfit)
        return -1;
    g_autofree const char **values = row_values(start->row);
    g_auto(GStrv) argv = g_new0(char *, self->recipe->n_words + 1);
    for (size_t i = 0; i < self->recipe->n_words; i++)
        argv[i] = expand_word(self->recipe->words[i], values, start->task);

    g_autoptr(GPtrArray) own = variables_for(self, start, values);
    size_t shared = g_strv_length(self->environment);
    g_autofree char **envp = g_new(char *, own->len + shared + 1);
    memcpy(mempcpy(envp, own->pdata, own->len * sizeof *envp), self->environment,
           (shared + 1) * sizeof *envp);

    g_autofree char *chosen = self->program || strchr(argv[0], '/') ? NULL : find(self, argv[0]);
    const char *program = self->program ? self->program : strchr(argv[0], '/') ? argv[0] : chosen;
    birth task = {program ? program : "",
                  argv,
                  envp,
                  self->directory,
                  self->recipe->umask,
                  out,
                  err,
                  false,
                  0};
    GPid child = give_birth(&task);
    return task.failure ? explain(self, &task, child, unfit, error) : child;
}
