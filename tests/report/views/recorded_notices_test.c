#include <criterion/criterion.h>

#include "profile/builder.h"
#include "report/views/recorded_notices.h"

enum { RANKS = 3 };

static char *merge_ranks(void (*give)(ProfileBuilder *, unsigned rank), bool *explains_unsampled)
{
    g_autoptr(Pool) pool = pool_create();
    RecordedNotices *notices = recorded_notices_create(pool);
    for (unsigned rank = 0; rank < RANKS; rank++) {
        g_autoptr(ProfileBuilder) builder = profile_builder_create();
        give(builder, rank);
        g_autoptr(Profile) profile = profile_builder_take_batch(builder);
        recorded_notices_add(notices, profile);
    }
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    recorded_notices_list(notices, lines);
    g_ptr_array_add(lines, NULL);
    *explains_unsampled = recorded_notices_have(notices, NOTICE_UNSAMPLED_PROGRAM);
    return g_strjoinv("\n", (char **)lines->pdata);
}

static void lose_time_in_libraries(ProfileBuilder *builder, unsigned rank)
{
    profile_builder_notice(builder, "Process %u lost %g s in %s.", 100 + rank, 0.5 * (rank + 1),
                           rank < 2 ? "libblas3.so" : "libblas4.so");
    profile_builder_notice(builder, "Some time is <unsampled>, since %s.", "it is");
}

Test(recorded_notices, merge_over_numbers_but_not_over_the_digits_of_a_name)
{
    bool explains_unsampled;
    g_autofree char *text = merge_ranks(lose_time_in_libraries, &explains_unsampled);
    cr_expect_str_eq(text, "Process 100 lost 0.5 s in libblas3.so. (This or the like is in 2 of 3 profiles.)\n"
                           "Some time is <unsampled>, since it is.\n"
                           "Process 102 lost 1.5 s in libblas4.so. (In 1 of 3 profiles.)");
    cr_expect_not(explains_unsampled);
}

static void meet_a_tracer(ProfileBuilder *builder, unsigned rank)
{
    g_autofree char *why = g_strdup_printf("process %u traces it", rank);
    profile_builder_notice_about(builder, NOTICE_UNSAMPLED_PROGRAM, "app", "%s is missed: %s.", "app", why);
}

Test(recorded_notices, merge_by_the_subject_that_is_given)
{
    bool explains_unsampled;
    g_autofree char *text = merge_ranks(meet_a_tracer, &explains_unsampled);
    cr_expect_str_eq(text, "app is missed: process 0 traces it. (This or the like is in 3 of 3 profiles.)");
    cr_expect(explains_unsampled);
}
