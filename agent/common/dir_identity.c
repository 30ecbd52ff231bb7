/* A directory is identified by its host, device, inode and time of birth, and by its origin (see
 * mount_origin.h). On local disks the numbers decide. On a network mount the device differs from
 * machine to machine, so the origin must match as well as the inode. FUSE mounts make up their own
 * inode numbers, so across machines they can only be called probably the same. */
#include "common/dir_identity.h"

#include "common/base/pool_key.h"
#include "common/files/folder_tree.h"
#include "common/mount_origin.h"
#include "core/base/units.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#define RESERVE_BYTES (64 * MIB)
#define FUSE_TYPE 0x65735546

uint64_t dir_identity_host(void)
{
    g_autofree char *boot_id = NULL;
    uint64_t host = 1;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL);
    for (const char *each = boot_id ? boot_id : g_get_host_name(); *each; each++)
        host = (host ^ (uint8_t)*each) * 0x100000001b3U;
    return host;
}

static bool is_networked(const struct statfs *system)
{
    /* NFS, SMB, CIFS, SMB2, AFS, Ceph, Lustre, GPFS, BeeGFS, GFS2, OCFS2, 9P, and FUSE. */
    static const uint32_t types[] = {0x6969,     0x517b,    0xff534d42, 0xfe534d42, 0x5346414f,
                                     0xc36400,   0xbd00bd0, 0x47504653, 0x19830326, 0x1161970,
                                     0x7461636f, 0x1021997, FUSE_TYPE};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if ((uint32_t)system->f_type == types[i])
            return true;
    return false;
}

bool dir_identity_is_networked(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 && is_networked(&system);
}

/* Sets only the device, the inode and the birth. */
static bool identify(int directory, DirIdentity *dir_identity)
{
    struct statx seen;
    if (statx(directory, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &seen) != 0)
        return false;
    dir_identity__init(dir_identity);
    dir_identity->device = makedev(seen.stx_dev_major, seen.stx_dev_minor);
    dir_identity->inode = seen.stx_ino;
    if (seen.stx_mask & STATX_BTIME)
        dir_identity->birth = (uint64_t)seen.stx_btime.tv_sec * 1000000000 + seen.stx_btime.tv_nsec;
    return true;
}

bool dir_identity_of_descriptor(int directory, DirIdentity *dir_identity)
{
    struct statfs system;
    if (!identify(directory, dir_identity) || fstatfs(directory, &system) != 0)
        return false;
    dir_identity->host = dir_identity_host();
    dir_identity->networked = is_networked(&system);
    dir_identity->local_inodes = system.f_type == FUSE_TYPE;
    if (system.f_type == OVERLAYFS_SUPER_MAGIC)
        dir_identity->birth = 0; /* a directory is born again at the first write in it */
    dir_identity->origin = origin_of(directory, dir_identity);
    return true;
}

bool dir_identity_of(const char *path, DirIdentity *dir_identity)
{
    closed_auto int directory = open(path, O_PATH | O_CLOEXEC);
    return directory >= 0 && dir_identity_of_descriptor(directory, dir_identity);
}

static bool has_same_inode(const DirIdentity *here, const DirIdentity *there)
{
    return here->inode == there->inode && (here->birth == there->birth || !there->birth);
}

/* One FUSE mount can take another's place with all the same numbers. */
bool dir_identity_refresh(int directory, DirIdentity *dir_identity)
{
    DirIdentity now;
    if (!dir_identity->local_inodes && identify(directory, &now) &&
        now.device == dir_identity->device && has_same_inode(&now, dir_identity))
        return true;
    return dir_identity_of_descriptor(directory, dir_identity);
}

/* Inode numbers alone prove nothing, since the roots of most file systems have the same number. Two
 * local disks are never the same, even if one is a clone of the other. The exception is one
 * machine, under one name, before and after a restart. */
dir_identity_likeness dir_identity_compare(const DirIdentity *here, const DirIdentity *there)
{
    bool same_inode = has_same_inode(here, there);
    bool same_device = here->host == there->host && here->device == there->device;
    bool same_origin = here->origin == there->origin;
    if (!here->inode || !there->inode)
        return DIR_IDENTITY_DIFFERENT;
    if (!here->networked && !there->networked) {
        bool restarted = here->host != there->host && same_origin && there->birth;
        return same_inode && (same_device || restarted) ? DIR_IDENTITY_SAME
                                                        : DIR_IDENTITY_DIFFERENT;
    }
    /* Jobs that were stored by 0.2.0 have only the inode number to go by. */
    if (!there->origin)
        return same_inode ? DIR_IDENTITY_SAME : DIR_IDENTITY_DIFFERENT;
    if (!same_origin)
        return DIR_IDENTITY_UNKNOWN;
    if (same_device)
        return same_inode ? DIR_IDENTITY_SAME : DIR_IDENTITY_DIFFERENT;
    if (here->local_inodes || there->local_inodes)
        return DIR_IDENTITY_PROBABLY_SAME;
    bool reborn = here->birth && there->birth && here->birth != there->birth;
    return here->inode == there->inode && !reborn ? DIR_IDENTITY_SAME : DIR_IDENTITY_UNKNOWN;
}

bool dir_identity_is_same(const DirIdentity *here, const DirIdentity *there)
{
    return dir_identity_compare(here, there) == DIR_IDENTITY_SAME;
}

bool dir_identity_has_lasted(const DirIdentity *now, const DirIdentity *before)
{
    if (!now->networked && !before->networked)
        return has_same_inode(now, before);
    dir_identity_likeness likeness = dir_identity_compare(now, before);
    return likeness == DIR_IDENTITY_SAME || likeness == DIR_IDENTITY_PROBABLY_SAME;
}

char *dir_identity_mark(int directory)
{
    g_autofree char *name = g_strdup_printf(".shoal-%016" PRIx64, random_id());
    closed_auto int file = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return file >= 0 ? g_steal_pointer(&name) : NULL;
}

uint64_t disk_reserve_bytes(const char *path, uint64_t *free_bytes)
{
    struct statfs system = {0};
    statfs(path, &system);
    *free_bytes = system.f_bavail * (uint64_t)system.f_bsize;
    return MIN(RESERVE_BYTES, system.f_blocks * (uint64_t)system.f_bsize / 8);
}

bool disk_has_room(const char *path, uint64_t bytes)
{
    uint64_t free_bytes = 0;
    uint64_t reserve_bytes = disk_reserve_bytes(path, &free_bytes);
    return free_bytes > bytes + reserve_bytes;
}

bool disk_await_room(const char *path, uint64_t bytes)
{
    for (int tries = 0; tries < 50 && !disk_has_room(path, bytes); tries++)
        g_usleep(10 * MS);
    return disk_has_room(path, bytes);
}

uint64_t disk_size_bytes(const char *path)
{
    struct statfs system = {0};
    statfs(path, &system);
    return system.f_blocks * (uint64_t)system.f_bsize;
}
