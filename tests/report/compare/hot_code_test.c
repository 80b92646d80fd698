#include <criterion/criterion.h>

#include "report/compare/hot_code.h"
#include "tests/report/compare/made_run.h"

/* The width with most votes at an address, or WIDTH_COUNT. `before` is the code that ends there, or NULL. */
static VectorWidth judged_width(const char *before, const char *hex)
{
    enum { ADDRESS = 0x100 };
    MadeRun run = made_run_start("app", NULL);
    made_run_code(&run, (MadeCode){.path = "f", .hex = hex, .address = ADDRESS});
    if (before)
        made_run_code(&run, (MadeCode){.path = "f", .hex = before, .address = ADDRESS - strlen(before) / 2});
    g_autoptr(ProfileBuilder) builder = run.builder;
    g_autoptr(Profile) profile = profile_builder_take_batch(builder);
    g_autofree WidthVotes *votes = hot_code_widths(profile);
    VectorWidth most = WIDTH_SCALAR;
    for (VectorWidth width = WIDTH_128; width < WIDTH_COUNT; width++)
        most = votes[1].counts[width] > votes[1].counts[most] ? width : most;
    return votes[1].counts[most] ? most : WIDTH_COUNT;
}

#define LOOP_END "483d0040000075e6" /* cmp; jne */

Test(compare_code, samples_at_a_loops_end_are_judged_by_their_neighbours)
{
    cr_expect_eq(judged_width("0f58c8", LOOP_END "c3"), WIDTH_128, "after addps");
    cr_expect_eq(judged_width("f30f58c8", LOOP_END "0f12c1"), WIDTH_SCALAR, "after addss");
    cr_expect_eq(judged_width("0f58c8ffc0ffc1ffc2ffc3ffc6", LOOP_END "c3"), WIDTH_128, "after addps and five counters");
    cr_expect_eq(judged_width("4801d0", LOOP_END "c3"), WIDTH_SCALAR, "after add");
    cr_expect_eq(judged_width(NULL, LOOP_END "0f28c10f12c10f"), WIDTH_128, "before movhlps");
    cr_expect_eq(judged_width(NULL, LOOP_END "c4e37d19d101c5"), WIDTH_256, "before vextractf128");
    cr_expect_eq(judged_width(NULL, LOOP_END "0f1107"), WIDTH_COUNT, "before a store that is not of the loop");
    cr_expect_eq(judged_width(NULL, "0f28d00fc6d055f30f58d1"), WIDTH_SCALAR, "adding lanes one by one");
}
