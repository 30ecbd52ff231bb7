#include "common/process_credentials.h"

#include "common/dir_identity.h"
#include "core/base/wire_format.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

/* How a user namespace shows every group that it does not map. */
#define UNMAPPED_GROUP 65534

#define MOST_GROUPS 4096

Credentials *credentials_own(void)
{
    struct stat user_namespace = {0};
    stat("/proc/self/ns/user", &user_namespace);
    gid_t groups[MOST_GROUPS];
    int count = getgroups(MOST_GROUPS, groups);
    Credentials own = CREDENTIALS__INIT;
    own.user_namespace = dir_identity_host() ^ user_namespace.st_ino;
    own.user = geteuid();
    own.group = getegid();
    own.groups = groups;
    own.n_groups = (size_t)MAX(count, 0);
    return wire_copy(&own);
}

static bool lists(const uint32_t *groups, size_t count, uint32_t group)
{
    for (size_t i = 0; i < count; i++)
        if (groups[i] == group)
            return true;
    return false;
}

static bool is_in(const Credentials *self, uint32_t group)
{
    return self->group == group || lists(self->groups, self->n_groups, group);
}

/* On another machine a group's number may mean something else, or nothing. */
static bool could_have(const Credentials *own, const Credentials *submitter, uint32_t group)
{
    if (own->user_namespace == submitter->user_namespace || is_in(own, group))
        return true;
    const struct passwd *user = is_in(own, UNMAPPED_GROUP) ? NULL : getpwuid(own->user);
    gid_t groups[MOST_GROUPS];
    int count = MOST_GROUPS;
    return user && getgrouplist(user->pw_name, user->pw_gid, groups, &count) > 0 &&
           lists(groups, (size_t)count, group);
}

static char *name_of(uint32_t group)
{
    const struct group *known = getgrgid(group);
    return known ? g_strdup(known->gr_name) : g_strdup_printf("%u", group);
}

static bool refuse(const char *how, uint32_t group, GError **error)
{
    g_autofree char *name = name_of(group);
    return fail(error,
                "%s the submitter's group %s; start that agent again from a shell that has the "
                "same groups, with 'shoal down && shoal up'",
                how, name);
}

bool credentials_check(const Credentials *submitter, GError **error)
{
    wire_auto Credentials *own = credentials_own();
    if (!submitter->user_namespace || own->user != submitter->user)
        return true;
    if (own->group != submitter->group && could_have(own, submitter, submitter->group))
        return refuse("does not run under", submitter->group, error);
    for (size_t i = 0; i < submitter->n_groups; i++)
        if (!is_in(own, submitter->groups[i]) && could_have(own, submitter, submitter->groups[i]))
            return refuse("was started without", submitter->groups[i], error);
    return true;
}
