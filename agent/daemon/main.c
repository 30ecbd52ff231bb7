/* shoal-agent: the program that `shoal agent` becomes. It is apart so that no other command has to
 * load ZeroMQ and SQLite. This file assembles an agent, and takes it apart. */
#include "common/files/tmpfiles.h"
#include "common/machine.h"
#include "common/paths.h"
#include "common/place.h"
#include "daemon/base/restart.h"
#include "daemon/calls/calls.h"
#include "daemon/mesh/address.h"
#include "daemon/store/item_reader.h"
#include "daemon/upkeep/upkeep.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

/* An agent that was just killed may take a moment to let go. */
#define LOCK_PATIENCE_US (300 * MS)

/* The lock lasts as long as the process. */
static bool lock_directory(const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, LOCK_FILE, NULL);
    int lock = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        return fail_errno(error, "cannot open %s", path);
    for (int64_t until_us = clock_now_us() + LOCK_PATIENCE_US; flock(lock, LOCK_EX | LOCK_NB) != 0;
         g_usleep(5 * MS))
        if (clock_now_us() >= until_us)
            return fail(error,
                        "another agent is already running in %s; give this one its own --dir",
                        directory);
    return true;
}

/* Before any thread starts, so that all of them block the signals. */
static int catch_signals(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigset_t stoppers;
    sigemptyset(&stoppers);
    sigaddset(&stoppers, SIGINT);
    sigaddset(&stoppers, SIGTERM);
    sigprocmask(SIG_BLOCK, &stoppers, NULL);
    return signalfd(-1, &stoppers, SFD_CLOEXEC);
}

static void on_signal(void *data)
{
    ((agent *)data)->stopping = true;
}

/* Returns the old limit. */
static uint64_t raise_file_limit(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){MAX(files.rlim_cur, MIN(files.rlim_max, 65536)), files.rlim_max});
    return files.rlim_cur;
}

static Member *identify(const agent *self)
{
    const agent_options *options = self->options;
    g_autofree char *address = address_to_advertise(mesh_address(self->mesh), options->seeds[0]);
    Member identity = MEMBER__INIT;
    identity.id = store_agent_id(self->store);
    identity.boot = store_boot(self->store);
    identity.name = options->name;
    identity.address = options->advertise ? options->advertise : address;
    identity.host = place_host();
    identity.cores = machine_cores();
    identity.core_set = identity.host ^ machine_affinity();
    identity.capacity = (Resources *)&options->capacity;
    identity.labels = options->labels;
    identity.n_labels = g_strv_length(options->labels);
    identity.slowness = machine_slowness();
    return wire_copy(&identity);
}

static uint64_t cache_bytes_of(const agent_options *options)
{
    return options->cache_bytes == UINT64_MAX ? place_size_bytes(options->directory) / 10
                                              : options->cache_bytes;
}

static bool start_node(agent *self, GError **error)
{
    /* Every item is read before any is restored, since restoring writes. */
    g_autoptr(GError) passing = NULL;
    g_autoptr(GPtrArray) items = item_reader_load_restored(self->store, &passing);
    if (!items && !(items = item_reader_load_restored(self->store, error)))
        return false;
    settings told = {.self = self->identity,
                     .seeds = (const char *const *)self->options->seeds,
                     .keepers = DEFAULT_KEEPERS,
                     .random_seed = random_id(),
                     .policy = self->options->policy,
                     .cache_bytes = cache_bytes_of(self->options),
                     .epoch_at_us = g_get_real_time() - clock_now_us()};
    self->started_us = clock_now_us();
    self->node = node_new(&told, self->started_us);

    g_autoptr(GArray) parcels = warehouse_list(self->warehouse);
    for (guint i = 0; i < parcels->len; i++)
        agent_step(self, &(event){EVENT_STOCKED, .parcel = g_array_index(parcels, parcel, i)});
    for (guint i = 0; i < items->len; i++)
        agent_step(self, &(event){EVENT_RESTORE, .item = items->pdata[i]});
    agent_step(self, &(event){.kind = EVENT_RESUME});
    return true;
}

static void prepare_restart(const agent *self, uint64_t max_files)
{
    g_auto(GStrv) words = options_words(self->options, true);
    restart_prepare(words, mesh_address(self->mesh), max_files);
}

static bool assemble(agent *self, GError **error)
{
    const agent_options *options = self->options;
    const char *directory = options->directory;
    uint64_t max_files = raise_file_limit();
    g_autofree char *restarted_at = restart_take_address();
    const char *listen = restarted_at ? restarted_at : options->listen;
    pool_key key;
    if (!state_prepare(directory, error) || !lock_directory(directory, error) ||
        !options_load_key(options, &key, error) ||
        !(self->mesh = mesh_new(self->loop, &key, listen, agent_on_frame, self, error)) ||
        !(self->store = store_open(self->loop, directory, restarted_at, error)) ||
        !options_save(options, error))
        return false;
    prepare_restart(self, max_files);
    self->identity = identify(self);
    self->archive = archive_new(self->store);
    self->erasures = erasures_new(self->store);
    self->relay = relay_new(self->mesh, self->identity->address);
    self->calls = calls_new();
    self->couriers = couriers_new(self->loop, directory);
    wardens_settings guard = {directory,     self->identity, (const char *const *)options->gpus,
                              max_files,     agent_on_ended, self,
                              self->couriers};
    if (!(self->wardens = wardens_new(self->loop, &guard, error)) ||
        !(self->blobs = blobs_new(self->loop, directory, error)) ||
        !(self->warehouse = warehouse_new(self->loop, directory, error)) ||
        !(self->control = control_new(self->loop, directory, calls_on_local, self, error)))
        return false;
    self->blob_reader = blob_reader_new(self->loop, self->blobs);
    state_exempt_files(directory);
    if (options->key_path && g_str_has_prefix(options->key_path, directory))
        tmpfiles_exempt(options->key_path);
    if (!start_node(self, error))
        return false;
    self->upkeep = upkeep_new(self);
    return chdir("/") == 0 || fail_errno(error, "cannot leave the working directory");
}

static void take_apart(agent *self)
{
    upkeep_destroy(self->upkeep);
    couriers_destroy(self->couriers);
    wardens_destroy(self->wardens);
    warehouse_destroy(self->warehouse);
    blob_reader_destroy(self->blob_reader);
    relay_destroy(self->relay);
    calls_destroy(self->calls);
    blobs_destroy(self->blobs);
    node_destroy(self->node);
    archive_destroy(self->archive);
    erasures_destroy(self->erasures);
    store_close(self->store);
    mesh_destroy(self->mesh);
    control_destroy(self->control);
    agent_clear_queues(self);
    wire_free(self->identity);
}

static int run(const command *command, char **argv, GError **error)
{
    g_auto(agent_options) options = {0};
    if (!options_parse(&options, command, argv, error))
        return 0;
    umask(077);
    mallopt(M_ARENA_MAX, 1); /* malloc_trim would leave most of what other threads have freed */
    int signals = catch_signals();
    agent self = {&options, .loop = loop_new()};
    loop_watch *watch = loop_add(self.loop, signals, on_signal, &self);
    if (assemble(&self, error)) {
        say("%s is up at %s, with %u slot%s", options.name, self.identity->address,
            options.capacity.cpus, options.capacity.cpus == 1 ? "" : "s");
        agent_serve(&self);
    }
    take_apart(&self);
    loop_remove(watch);
    loop_destroy(self.loop);
    return 0;
}

static const command agent_command = {
    "agent",
    "",
    "Run an agent in the foreground, until it is stopped",
    "Ctrl-C or SIGTERM stops it at once, and its tasks run again elsewhere. 'shoal down' waits "
    "for\n"
    "them. It listens on loopback unless --listen says otherwise.\n\n"
    "Examples:\n"
    "  shoal agent --key pool.key --listen 0.0.0.0:7700\n"
    "  shoal agent --key pool.key --listen 0.0.0.0:7700 --join ada:7700 --slots 8\n",
    .run = run,
};

int main(int argc G_GNUC_UNUSED, char **argv)
{
    const command *const commands[] = {&agent_command, NULL};
    return program_main(&(program){"shoal", "The agent of Shoal.", "", commands}, argv);
}
