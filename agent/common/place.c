#include "common/place.h"

#include "core/base/units.h"

#include <glib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define RESERVE_BYTES (64 * MIB)

uint64_t place_host(void)
{
    g_autofree char *boot_id = NULL;
    uint64_t host = 1;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL);
    for (const char *each = boot_id ? boot_id : g_get_host_name(); *each; each++)
        host = (host ^ (uint8_t)*each) * 0x100000001b3U;
    return host;
}

bool place_is_networked(const char *path)
{
    /* NFS, SMB, CIFS, SMB2, AFS, Ceph, Lustre, GPFS, BeeGFS, GFS2, OCFS2, 9P, and FUSE. */
    static const uint32_t types[] = {0x6969,     0x517b,    0xff534d42, 0xfe534d42, 0x5346414f,
                                     0xc36400,   0xbd00bd0, 0x47504653, 0x19830326, 0x1161970,
                                     0x7461636f, 0x1021997, 0x65735546};
    struct statfs system;
    if (statfs(path, &system) != 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if ((uint32_t)system.f_type == types[i])
            return true;
    return false;
}

bool place_of(const char *path, Place *place)
{
    struct stat directory;
    if (stat(path, &directory) != 0)
        return false;
    place__init(place);
    place->host = place_host();
    place->device = directory.st_dev;
    place->inode = directory.st_ino;
    place->networked = place_is_networked(path);
    return true;
}

/* A network file system shows every client the server's inode numbers, under a device number of
 * the client's own. Two local disks are never one, even if one is a clone of the other. */
bool place_is_same(const Place *here, const Place *there)
{
    return here->inode == there->inode &&
           (here->networked || there->networked ||
            (here->host == there->host && here->device == there->device));
}

uint64_t place_reserve_bytes(const char *path, uint64_t *free_bytes)
{
    struct statfs system = {0};
    statfs(path, &system);
    *free_bytes = system.f_bavail * (uint64_t)system.f_bsize;
    return MIN(RESERVE_BYTES, system.f_blocks * (uint64_t)system.f_bsize / 8);
}

bool place_has_room(const char *path, uint64_t bytes)
{
    uint64_t free_bytes = 0;
    uint64_t reserve_bytes = place_reserve_bytes(path, &free_bytes);
    return free_bytes > bytes + reserve_bytes;
}

bool place_await_room(const char *path, uint64_t bytes)
{
    for (int tries = 0; tries < 50 && !place_has_room(path, bytes); tries++)
        g_usleep(10 * MS);
    return place_has_room(path, bytes);
}

uint64_t place_size_bytes(const char *path)
{
    struct statfs system = {0};
    statfs(path, &system);
    return system.f_blocks * (uint64_t)system.f_bsize;
}
