#include <criterion/criterion.h>

#include "profile/file/migration.h"
#include "profile/schema.h"

static Profile *profile_with_notices(const char *const *texts, int format)
{
    Profile *profile = profile_create();
    g_array_set_size(profile->tables[TABLE_RUN], 1);
    for (ProfileId id = 1; texts && *texts; id++)
        g_array_append_vals(profile->tables[TABLE_NOTICE], &(NoticeRow){.id = id, .text = *texts++}, 1);
    profile_migrate(profile, format);
    return profile;
}

static const NoticeRow *notice(const Profile *profile, ProfileId id)
{
    return profile_row(profile, TABLE_NOTICE, id);
}

Test(migration, the_present_format_lacks_nothing)
{
    for (ProfileTable table = 0; table < TABLE_COUNT; table++)
        for (const Column *column = SCHEMA[table].columns; column->name; column++)
            cr_expect_not(format_lacks(PROFILE_FORMAT_VERSION, table, column->name));
    cr_expect(format_lacks(1, TABLE_RUN, "ranks") && !format_lacks(2, TABLE_RUN, "ranks"));
    cr_expect(format_lacks(3, TABLE_SET_UP, NULL) && !format_lacks(1, TABLE_RUN, NULL));
}

Test(migration, old_notices_get_their_kinds)
{
    const char *const texts[] = {"su is set-uid, so the kernel hides it from profilers and it ran as usual.",
                                 "The time of app is <unsampled>, since it is static.",
                                 "32-bit code has no callers in this profile.", "No call counts: app is 32-bit.", NULL};
    const NoticeKind kinds[] = {NOTICE_UNSAMPLED_PROGRAM, NOTICE_UNSAMPLED_PROGRAM, NOTICE_32_BIT_CODE, NOTICE_GENERAL};
    g_autoptr(Profile) old = profile_with_notices(texts, 4), new = profile_with_notices(texts, 5);
    for (ProfileId id = 1; id <= G_N_ELEMENTS(kinds); id++) {
        cr_expect_eq(notice(old, id)->kind, kinds[id - 1]);
        cr_expect_eq(notice(new, id)->kind, NOTICE_GENERAL);
    }
}

Test(migration, an_old_notices_pattern_drops_numbers_and_keeps_names)
{
    const char *const texts[] = {"Process 5 lost 0.5% (3 kernels) in liba1.so.2.",
                                 "Process 61 lost 12% (40 kernels) in liba1.so.2.",
                                 "Process 5 lost 0.5% (3 kernels) in liba2.so.2.", NULL};
    g_autoptr(Profile) profile = profile_with_notices(texts, 4);
    cr_expect_str_eq(notice(profile, 1)->pattern, notice(profile, 2)->pattern);
    cr_expect_str_neq(notice(profile, 1)->pattern, notice(profile, 3)->pattern);
}

Test(migration, set_up_time_gets_a_row_where_the_format_had_none)
{
    for (int format = 2; format <= 5; format++) {
        g_autoptr(Profile) profile = profile_with_notices(NULL, PROFILE_FORMAT_VERSION);
        PhaseTotalRow totals[] = {{.state = PHASE_SETTING_UP, .total_ns = 7}, {.state = PHASE_BUSY, .total_ns = 90}};
        g_array_append_vals(profile->tables[TABLE_PHASE_TOTAL], totals, format >= 3 ? 2 : 0);
        profile_migrate(profile, format);
        cr_expect_eq(((RunRow *)profile_row(profile, TABLE_RUN, 1))->why_no_phases != NULL, format == 2);
        cr_assert_eq(profile_count(profile, TABLE_SET_UP), format == 3 || format == 4);
        PROFILE_FOR_EACH (SetUpRow, row, profile, TABLE_SET_UP)
            cr_expect_eq(row->idle_ns, 7);
    }
}
