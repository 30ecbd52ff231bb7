#include "common/place.h"
#include "common/quantity.h"
#include "core/base/units.h"
#include "tests/support/suite.h"

START_TEST(sizes_need_a_unit_and_durations_add_up)
{
    uint64_t bytes = 0;
    ck_assert(parse_bytes("-", "1.5 GiB", &bytes, NULL) && bytes == 1536 * MIB);
    ck_assert(parse_bytes("-", "500m", &bytes, NULL) && bytes == 500 * MIB);
    for (const char *const *bad =
             (const char *[]){"", "500", "G", "0G", "-1G", "1GG", "1e3M", NULL};
         *bad; bad++)
        ck_assert_msg(!parse_bytes("-", *bad, &bytes, NULL), "%s", *bad);

    int64_t duration_us = 0;
    ck_assert(parse_duration("-", "90", &duration_us, NULL) && duration_us == 90 * SECOND);
    ck_assert(parse_duration("-", "1h30m250ms", &duration_us, NULL) &&
              duration_us == 90 * MINUTE + 250 * MS);
    for (const char *const *bad = (const char *[]){"", "-1", "1x", "200%", "1:30", "h", NULL}; *bad;
         bad++)
        ck_assert_msg(!parse_duration("-", *bad, &duration_us, NULL), "%s", *bad);
}
END_TEST

static Place place(uint64_t host, uint64_t device, uint64_t inode, bool networked)
{
    return (Place){.host = host, .device = device, .inode = inode, .networked = networked};
}

START_TEST(a_directory_is_shared_only_on_one_disk_or_over_the_network)
{
    Place local = place(1, 8, 77, false);
    Place mounted_elsewhere = place(2, 50, 77, true);
    Place on_a_cloned_disk = place(2, 8, 77, false);
    Place another_on_the_server = place(2, 50, 78, true);
    Place on_another_disk = place(1, 9, 77, false);
    ck_assert(place_is_same(&local, &local));
    ck_assert(place_is_same(&local, &mounted_elsewhere));
    ck_assert(!place_is_same(&local, &on_a_cloned_disk));
    ck_assert(!place_is_same(&local, &another_on_the_server));
    ck_assert(!place_is_same(&local, &on_another_disk));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, sizes_need_a_unit_and_durations_add_up);
    tcase_add_test(tests, a_directory_is_shared_only_on_one_disk_or_over_the_network);
}
