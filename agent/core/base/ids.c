#include "core/base/ids.h"

/* No i, l, o or u, which are misread. */
static const char digits[] = "0123456789abcdefghjkmnpqrstvwxyz";

#define GROUP 4
#define GROUP_BITS 20
#define GROUP_MASK ((UINT64_C(1) << GROUP_BITS) - 1)

static char *spell(char *text, uint64_t number, int least)
{
    for (int i = 0; i < least || number; i++, number /= 32)
        *text++ = digits[number % 32];
    *text = '\0';
    return text;
}

job_id job_id_of(log_id log, uint64_t born)
{
    /* Scrambled one to one, so that short prefixes differ, and so that two logs with the same
     * last group still give different ids. */
    uint64_t low = (born * 0x9e377 + (log >> GROUP_BITS)) & GROUP_MASK;
    low ^= low >> (GROUP_BITS / 2);
    job_id id;
    spell(spell(id.text, (born & ~GROUP_MASK) | low, GROUP), log & GROUP_MASK, GROUP);
    return id;
}

bool job_id_names_log(const char *text, log_id log)
{
    char group[GROUP + 1];
    spell(group, log & GROUP_MASK, GROUP);
    return strlen(text) >= 2 * GROUP && g_str_has_suffix(text, group);
}
