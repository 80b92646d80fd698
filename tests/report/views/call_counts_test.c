#include <criterion/criterion.h>

#include "profile/builder.h"
#include "report/analyser.h"
#include "tests/report/made_profile.h"

static ProfileId frame_of(const char *name)
{
    return name ? profile_builder_stack_row(made_builder(), made_stack(name)).frame : 0;
}

static void made_calls(const char *caller, const char *callee, CountMethod method, uint64_t count, unsigned flags)
{
    CallCountRow row = {
        .caller = frame_of(caller), .callee = frame_of(callee), .method = method, .flags = flags, .count = count};
    profile_builder_add(made_builder(), TABLE_CALL_COUNT, &row);
}

static const Function *row_named(const Analysis *analysis, const char *name)
{
    for (guint i = 0; i < analysis->functions->len; i++)
        if (g_str_equal(((const Function *)analysis->functions->pdata[i])->name, name))
            return analysis->functions->pdata[i];
    cr_assert_fail("no row %s", name);
    return NULL;
}

static uint64_t first_callers_calls(const Analysis *analysis, const char *name)
{
    return ((const Arc *)row_named(analysis, name)->callers->pdata[0])->calls;
}

static Analysis *analyse(void)
{
    Analysis *analysis = analysis_create(SIDES_BOTH);
    made_add_to(analysis);
    analysis_finish(analysis);
    return analysis;
}

Test(call_counts, calls_with_no_known_caller_blank_the_arcs_but_not_the_total)
{
    made_calls("main", "f", COUNTED_BY_BREAKPOINT, 7, 0);
    made_calls(NULL, "f", COUNTED_BY_BREAKPOINT, 3, 0);
    g_autoptr(Analysis) analysis = analyse();
    cr_expect_eq(row_named(analysis, "f")->calls, 10);
    cr_expect_eq(first_callers_calls(analysis, "f"), 0);
}

Test(call_counts, one_flagged_row_blanks_its_function_alone)
{
    made_calls("main", "f", COUNTED_BY_PG, 7, 0);
    made_calls("main", "f", COUNTED_BY_PG, 0, COUNT_INCOMPLETE);
    made_calls("f", "g", COUNTED_BY_PG, 5, 0);
    g_autoptr(Analysis) analysis = analyse();
    cr_expect_eq(row_named(analysis, "f")->calls, 0);
    cr_expect_eq(first_callers_calls(analysis, "f"), 0);
    cr_expect_eq(first_callers_calls(analysis, "g"), 5);
}

Test(call_counts, a_call_that_several_methods_saw_counts_once)
{
    made_calls("main", "f", COUNTED_BY_BREAKPOINT, 4, 0);
    made_calls("main", "f", COUNTED_BY_PG, 4, 0);
    made_calls("main", "f", COUNTED_BY_INSTRUMENTING, 6, 0);
    g_autoptr(Analysis) analysis = analyse();
    cr_expect_eq(row_named(analysis, "f")->calls, 6);
}

Test(call_counts, a_sum_needs_a_breakpoint_in_every_profile_but_not_a_call)
{
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    made_calls("main", "watched_once", COUNTED_BY_BREAKPOINT, 4, 0);
    made_calls("main", "called_once", COUNTED_BY_PG, 5, 0);
    made_add_to(analysis);
    made_calls("main", "other", COUNTED_BY_PG, 6, 0);
    made_add_to(analysis);
    analysis_finish(analysis);
    cr_expect_eq(row_named(analysis, "watched_once")->calls, 0);
    cr_expect_eq(row_named(analysis, "called_once")->calls, 5);
}

Test(call_counts, the_hooks_frames_are_one_row_under_the_counted_function)
{
    made_samples("main;f;mcount@libgpprof-count.so;count_pg_call@libgpprof-count.so", 3, 0);
    made_samples("main;f;_mcount@libc.so.6;__mcount_internal@libc.so.6", 2, 0);
    made_samples("main;mcount", 1, 0);
    g_autofree char *folded = made_report(SIDES_BOTH, write_folded);
    EXPECT_IN(folded, "main;f;<call counting> 5000\n");
    EXPECT_IN(folded, "main;mcount 1000\n");
}
