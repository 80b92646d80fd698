#include <criterion/criterion.h>

#include "profile/builder.h"
#include "tests/report/made_profile.h"

static const uint64_t MS = 1000000;

/* A made frame has its line for an offset, and `counted` starts at 1. */
static void count_calls(uint64_t count, uint32_t flags)
{
    ProfileId entry = profile_builder_stack_row(made_builder(), made_stack("counted@app@1")).frame;
    CallCountRow row = {.callee = entry, .method = COUNTED_BY_BREAKPOINT, .flags = flags, .count = count};
    profile_builder_add(made_builder(), TABLE_CALL_COUNT, &row);
}

static void make_run(uint64_t unseen_ms, const char *kernel_share)
{
    made_samples("main;counted@app@1", 90, 0);
    made_samples("main;counted@app@2", 6, 0);
    count_calls(1000, 0);
    ModuleRow label = {
        .kind = MODULE_LABEL, .name = "<call counting>", .path = kernel_share, .label.kind = LABEL_CALL_COUNTING};
    profile_builder_intern(made_builder(), TABLE_MODULE, &label);
    RunRow *run = profile_builder_run(made_builder());
    run->kernel_sampled = false;
    run->user_ns = 96 * MS;
    run->system_ns = unseen_ms * MS;
}

Test(counting_traps, only_samples_at_the_breakpoint_leave_the_function)
{
    made_samples("main;counted@app@1", 50, 0);
    made_samples("main;counted@app@1;<kernel>", 20, 0);
    made_samples("main;counted@app@1;<signal>;handler", 4, 0);
    made_samples("main;counted@app@2", 3, 0);
    made_samples("main;counted@app@2;<kernel>", 2, 0);
    count_calls(1000, 0);
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "<call counting> 70000\n");
    EXPECT_NOT_IN(folded, ";<call counting>");
    EXPECT_IN(folded, "main;counted;<signal>;handler 4000\n");
    EXPECT_IN(folded, "main;counted 3000\n");
    EXPECT_IN(folded, "main;counted;<kernel> 2000\n");
}

Test(counting_traps, function_that_got_no_breakpoint_keeps_its_first_instruction)
{
    made_samples("main;counted@app@1", 50, 0);
    count_calls(0, COUNT_INCOMPLETE);
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    cr_expect_str_eq(folded, "main;counted 50000\n");
}

Test(counting_traps, program_keeps_the_system_time_that_traps_do_not_explain)
{
    make_run(100, "0.25");
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "<call counting> 120000\n");
    EXPECT_IN(folded, "<kernel> 70000\n");
    EXPECT_IN(folded, "main;counted 6000\n");
}

Test(counting_traps, no_more_is_added_than_has_no_samples)
{
    make_run(9, "0.25");
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "<call counting> 99000\n");
    EXPECT_NOT_IN(folded, "<kernel>");
}

Test(counting_traps, impossible_share_adds_nothing)
{
    make_run(100, "1");
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "<call counting> 90000\n");
}

Test(counting_traps, aarch64_traps_again_after_its_step)
{
    made_samples("main;counted@app@5", 50, 0);
    made_samples("main;counted@app@9", 3, 0);
    count_calls(1000, 0);
    profile_builder_run(made_builder())->system = "Linux 6.1.0 aarch64";
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "<call counting> 50000\n");
    EXPECT_IN(folded, "main;counted 3000\n");
}
