#include "daemon/warden/task_directory.h"

#include "common/files/folder.h"
#include "common/place.h"

#include <fcntl.h>

#define REMEDY "to send your files, add '--in .', or to use what is there, '--wd .'"

/* A mount such as sshfs goes by paths, and does not show that its server has replaced a folder. */
static bool is_still_accepted(task_directory *self, const Place *now)
{
    return place_is_same(now, &self->accepted) &&
           (!now->local_inodes || witness_recheck(&self->witness) != WITNESS_DENIES);
}

static place_likeness judge(task_directory *self, int directory, const Place *now)
{
    place_likeness likeness = place_compare(now, self->witness.place);
    if (likeness == PLACE_SAME || likeness == PLACE_DIFFERENT)
        return likeness;
    testimony given = witness_test(&self->witness, directory);
    if (given == WITNESS_ABSENT)
        return likeness;
    return given == WITNESS_CONFIRMS ? PLACE_SAME : PLACE_DIFFERENT;
}

static bool check(task_directory *self, int directory, GError **error)
{
    const char *path = self->witness.path;
    Place now = self->accepted;
    if (!place_refresh(directory, &now))
        return fail_errno(error, "cannot enter the directory %s", path);
    if (is_still_accepted(self, &now))
        return true;
    self->accepted = (Place){0};
    place_likeness likeness = judge(self, directory, &now);
    if (likeness == PLACE_DIFFERENT)
        return fail(error, "does not share the directory %s, but has another at that path; " REMEDY,
                    path);
    if (likeness == PLACE_UNKNOWN)
        return fail(error,
                    "cannot tell whether it shares the directory %s, since that is read-only or no "
                    "agent on the submitter's machine sees it; " REMEDY,
                    path);
    self->accepted = now;
    return true;
}

int task_directory_open(task_directory *self, GError **error)
{
    int directory = open(self->witness.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        error_set_errno(error, "cannot enter the directory %s", self->witness.path);
    else if (!self->witness.place || check(self, directory, error))
        return directory;
    descriptor_close(&directory);
    return -1;
}
