#include <criterion/criterion.h>

#include "report/analyser.h"
#include "tests/report/made_profile.h"

static void write_short(const Analysis *analysis, FILE *out)
{
    write_short_text(analysis, 100, out);
}

static char *short_report(void)
{
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    analysis->code.own_code = OWN_CODE_IF_MOSTLY_LIBRARIES;
    made_add_to(analysis);
    analysis_finish(analysis);
    return made_output(analysis, write_short);
}

Test(pruned_tree, gathers_mutual_recursion_from_every_depth)
{
    g_autoptr(GString) path = g_string_new("main");
    for (int depth = 0; depth < 100; depth++) {
        g_autofree char *stack = g_strconcat(g_string_append(path, ";sum;product")->str, ";token", NULL);
        made_samples(stack, 10, 0);
    }
    g_autofree char *text = short_report();
    EXPECT_IN(text, " 100.0     1.00     0.00      product (recursive)\n"
                    " 100.0     1.00     1.00        token\n");
}

Test(pruned_tree, keeps_a_function_that_is_entered_twice_for_different_callees)
{
    made_samples("main;dispatch;solve;dispatch;kernel", 1000, 0);
    g_autofree char *text = short_report();
    EXPECT_IN(text, " 100.0     1.00     0.00      solve\n");
    EXPECT_NOT_IN(text, "recursive");
}

Test(pruned_tree, names_the_start_of_each_branch)
{
    made_samples("main;forward;a;b;c;d;e;f;g;h;i;j;send", 500, 0);
    made_samples("main;reverse;a;b;c;d;e;f;g;h;i;j;send", 500, 0);
    g_autofree char *text = short_report();
    EXPECT_IN(text, "    forward\n");
    EXPECT_IN(text, "    reverse\n");
}

Test(own_code, does_not_blame_libraries_for_the_counting_of_calls)
{
    made_samples("main;std::sort;<call counting>", 700, 0);
    made_samples("main;std::sort", 100, 0);
    made_samples("main", 200, 0);
    g_autofree char *text = short_report();
    EXPECT_NOT_IN(text, "libraries");
}
