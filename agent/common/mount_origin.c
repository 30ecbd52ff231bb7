#include "common/mount_origin.h"

#include "common/files/content_digest.h"
#include "common/state_paths.h"
#include "core/base/wire_format.h"

#include <inttypes.h>
#include <sys/sysmacros.h>

/* The fields of a line of mountinfo, before its " - " and after. */
enum {
    DEVICE = 2,
    ROOT = 3,
    MOUNT_POINT = 4,
    SOURCE = 1
};

/* NULL unless the path is the folder, or below it. */
static const char *path_below(const char *path, const char *folder)
{
    size_t length = g_str_equal(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && strchr("/", path[length]) ? path + length : NULL;
}

/* The mount's source, followed by the path within the mount: "ada:/home/me/fit". For g_free; NULL
 * if the line describes another mount. */
static char *source_in_line(const char *line, const char *device, const char *path)
{
    g_auto(GStrv) halves = g_strsplit(line, " - ", 2);
    if (g_strv_length(halves) != 2)
        return NULL;
    g_auto(GStrv) mount = g_strsplit(halves[0], " ", 0);
    g_auto(GStrv) system = g_strsplit(halves[1], " ", 0);
    if (g_strv_length(mount) <= MOUNT_POINT || g_strv_length(system) <= SOURCE ||
        !g_str_equal(mount[DEVICE], device))
        return NULL;
    g_autofree char *mount_point = g_strcompress(mount[MOUNT_POINT]);
    g_autofree char *root = g_strcompress(mount[ROOT]);
    g_autofree char *source = g_strcompress(system[SOURCE]);
    const char *below = path_below(path, mount_point);
    const char *home = g_str_has_suffix(source, ":") ? "~" : "";
    return below ? g_strconcat(source, home, root, below, NULL) : NULL;
}

static char *find_source(const char *path, uint64_t device)
{
    g_autofree char *table = NULL;
    g_file_get_contents("/proc/self/mountinfo", &table, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(table ? table : "", "\n", 0);
    g_autofree char *numbers = g_strdup_printf("%u:%u", major(device), minor(device));
    char *source = NULL;
    for (guint i = g_strv_length(lines); i-- > 0 && !source;)
        source = source_in_line(lines[i], numbers, path);
    return source;
}

static uint64_t fingerprint_of(const char *machine, const char *path)
{
    bool is_this = g_str_equal(machine, "localhost") || g_str_has_prefix(machine, "127.");
    const char *name = is_this ? g_get_host_name() : machine;
    size_t length = g_hostname_is_ip_address(name) ? strlen(name) : strcspn(name, ".");
    g_autofree char *folder = g_strconcat(path, "/", NULL);
    g_autofree char *tidy = path_tidy(folder);
    g_autofree char *text = g_strdup_printf("%.*s:%s", (int)length, name, tidy);
    return fingerprint(wire_view_text(text));
}

uint64_t origin_of(int directory, const DirIdentity *dir_identity)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", directory);
    g_autofree char *path = g_file_read_link(link, NULL);
    if (path && !dir_identity->networked)
        return fingerprint_of("localhost", path);
    g_autofree char *source = path ? find_source(path, dir_identity->device) : NULL;
    char *colon = source ? strchr(source, ':') : NULL;
    if (colon && colon > source) {
        *colon = '\0';
        return fingerprint_of(strchr(source, '@') ? strchr(source, '@') + 1 : source, colon + 1);
    }
    /* A cluster's file system has one name on all its machines, but a FUSE mount can have any name.
     */
    if (source && !dir_identity->local_inodes)
        return fingerprint_of("", source);
    g_autofree char *mount =
        g_strdup_printf("%" PRIx64 "-%" PRIx64, dir_identity->host, dir_identity->device);
    return fingerprint_of(mount, source ? source : "");
}
