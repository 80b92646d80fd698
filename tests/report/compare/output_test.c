#include <criterion/criterion.h>
#include <math.h>

#include "report/compare/output_difference.h"

static OutputDifference *found;

static void finish(void)
{
    g_clear_pointer(&found, output_difference_destroy);
}

TestSuite(compare_output, .fini = finish, .timeout = 120);

static void add_run(OutputHistory *history, guint *head_lines, const char *bytes, size_t size, size_t piece)
{
    OutputCapture *capture = output_capture_create(head_lines);
    for (size_t at = 0; at < size; at += piece)
        output_capture_add(capture, bytes + at, MIN(piece, size - at));
    output_capture_finish(capture);
    cr_assert_lt(capture->text->len, 13 << 20);
    output_history_add(history, capture);
}

/* Each side's runs are separated by "|", and "~" is a zero byte. Each run arrives in pieces of its own size. */
static void compare(const char *a_runs, const char *b_runs)
{
    g_autoptr(OutputHistory) a = output_history_create("out"), b = output_history_create("out");
    guint head_lines = 0, piece = 4093;
    for (int side = 0; side < 2; side++) {
        g_autofree char *runs = g_strdup(side ? b_runs : a_runs);
        for (char *rest = runs, *run; (run = strsep(&rest, "|"));) {
            size_t size = strlen(run);
            for (char *zero = run; (zero = memchr(zero, '~', run + size - zero));)
                *zero = '\0';
            add_run(side ? b : a, &head_lines, run, size, piece += 7919);
        }
    }
    finish();
    found = output_difference_create(a, b);
}

static void expect_relative(const char *a, const char *b, double expected)
{
    compare(a, b);
    cr_expect(found->only_numbers_differ, "%s against %s", a, b);
    cr_expect(found->largest_relative_difference == expected ||
                  fabs(found->largest_relative_difference / expected - 1) < 0.01,
              "%s against %s: %g", a, b, found->largest_relative_difference);
}

Test(compare_output, numbers_are_read_as_c_and_fortran_write_them)
{
    expect_relative("e = 1.0D+00\n", "e = 0.9d0\n", 0.1);
    expect_relative("0.1000000+101", "0.9000000+100", 0.1);
    expect_relative("  1.0-2.0\n", " -1.0-2.0\n", 2);
    expect_relative("x=4.171060873821160E-01;", "x=4.171060873821159E-01;", 2.4e-16);
    expect_relative("9007199254740993", "9007199254740992", 1.11e-16);
    expect_relative("1.5 .5\n", "1.50 0.5\n", 0);
    expect_relative("nan 2\n", "-NaN 1\n", 0.5);
    expect_relative("r 1.0\n", "r   NaN\n", INFINITY);
    expect_relative("-Infinity\n", "inf\n", INFINITY);
}

Test(compare_output, the_first_line_and_the_largest_number_are_reported)
{
    compare("title\na 100\nb 10 5\nstep1\n", "title\na 101\nb 10 4\nstep2\n");
    cr_expect(found->differs && !found->only_numbers_differ);
    cr_expect_eq(found->differing_lines, 3);
    cr_expect(found->first_line == 2 && found->column == 4);
    cr_expect_str_eq(found->b_text, "a 101");
    cr_expect(found->largest_line == 3 && fabs(found->largest_relative_difference - 0.2) < 1e-9);
}

Test(compare_output, an_added_line_is_not_taken_for_changed_numbers)
{
    compare("1\n2\n3\n", "warning\n1\n2\n3\n");
    cr_expect(found->differs && found->first_line == 1 && !found->a_number);
    compare("1\n", "1\n2\n");
    cr_expect(found->differs && found->first_line == 2 && !found->a_text);
    cr_expect_str_eq(found->b_text, "2");
    compare("", "");
    cr_expect_not(found->differs);
}

Test(compare_output, what_varies_within_a_side_is_not_held_against_the_other)
{
    compare("took 10.01 s\nsum 5\n|took  9.99 s\nsum 5\n", "took 2.0 s\nsum 5\n|took 2.0 s\nsum 5\n");
    cr_expect(!found->differs && found->varying_lines == 1);
    compare("at 0x7fa1\n|at 0x7fb2\n", "at 0x7fc3\n|at 0x7fd4\n");
    cr_expect_not(found->differs);
    compare("go\n.\n.\nsum 5\n|go\n.\nsum 5\n", "go\nsum 5\n|go\nsum 5\n");
    cr_expect(!found->differs && found->is_ragged);
    compare("s 1.000000001\n|s 1.000000002\n", "s 1.000000009\n|s 1.000000008\n");
    cr_expect_not(found->differs);
}

Test(compare_output, variation_does_not_hide_a_real_difference)
{
    expect_relative("1.1 s, sum 5\n|1.2 s, sum 5\n", "0.3 s, sum 4\n|0.4 s, sum 4\n", 0.2);
    cr_expect_eq(found->column, 11);
    expect_relative("s 1.000000001\n|s 1.000000002\n", "s 1.001\n|s 1.001\n", 1e-3);
    expect_relative("s 1\n|s 2\n", "s nan\n|s nan\n", INFINITY);
    expect_relative("go\n.\n.\nsum 5\n|go\n.\nsum 5\n", "go\nsum 4\n|go\nsum 4\n", 0.2);
}

Test(compare_output, a_line_that_varies_on_one_side_alone_is_a_difference)
{
    expect_relative("count 20\n|count 20\n", "count 10\n|count 12\n", 0.5);
    cr_expect(found->b_alone_varies && found->varying_lines == 0);
    expect_relative("1.1 s, sum 5\n|1.2 s, sum 5\n|1.3 s, sum 4\n", "0.3 s, sum 5\n|0.4 s, sum 5\n", 0.2);
    cr_expect(found->a_alone_varies);
    cr_expect_str_eq(found->a_text, "1.3 s, sum 4");
    compare("passed\n|passed\n", "passed\n|failed\n");
    cr_expect_str_eq(found->b_text, "failed");
    compare("~ab|~ab", "~ab|~ac");
    cr_expect(found->differs && found->first_byte == 3);
}

Test(compare_output, a_time_that_is_steady_by_chance_is_not_blamed)
{
    static const char *const forms[] = {"elapsed: %d\n", "cpu_time = 0.%d\n", "done in %dms\n", "%d.5 GB/s\n",
                                        "12:30:0%d\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GString) a = g_string_new(forms[i]), b = g_string_new(forms[i]);
        g_string_replace(a, "%d", "1", 0);
        g_string_replace(b, "%d", "2", 0);
        g_autofree char *steady = g_strjoin("|", a->str, a->str, NULL), *varying = g_strjoin("|", b->str, a->str, NULL);
        compare(steady, varying);
        cr_expect(!found->differs && found->only_times_vary, "%s", forms[i]);
    }
}

Test(compare_output, of_what_varies_on_both_sides_the_furthest_apart_is_shown)
{
    compare("took 9.01\npid 10\npi 3.142\n|took 9.02\npid 30\npi 3.141\n",
            "took 1.01\npid 20\npi -314.3\n|took 1.02\npid 40\npi -314.1\n");
    cr_expect(!found->differs && !found->only_times_vary && found->left_out_line == 3);
    cr_expect_str_eq(found->b_left_out, "pi -314.3");
}

Test(compare_output, a_varying_length_hides_no_line_that_every_run_has)
{
    const char *good = "go\nat 1\nat 2\nok\ne 1\n|go\nat 1\nok\ne 1\n";
    compare(good, "|");
    cr_expect(found->differs && found->first_line == 1 && !found->b_text);
    compare("|", ".\n|.\n.\n");
    cr_expect(found->differs && !found->a_text);
    compare(good, "go\nat 1\nok\ne 1\nwarning\n|go\nat 1\nat 2\nat 3\nok\ne 1\nwarning\n");
    cr_expect(found->differing_lines == 1 && !found->a_text);
    cr_expect_str_eq(found->b_text, "warning");
    compare(good, "go\nat 1\nwarning\nok\ne 2\n|go\nat 1\nat 2\nwarning\nok\ne 2\n");
    cr_expect(found->differing_lines == 2 && found->largest_relative_difference == 0.5);
    cr_expect_str_eq(found->b_text, "warning");
    expect_relative(".\nmid 5\n.\n.\n|.\n.\n.\nmid 5\n.\n", ".\nmid 4\n|.\n.\nmid 4\n.\n", 0.2);
    compare(good, good);
    cr_expect_not(found->differs);
}

Test(compare_output, binary_output_is_placed_by_byte)
{
    compare("ab\n~1d", "ab\n~2d");
    cr_expect(found->differs && found->is_binary && found->first_byte == 5 && !found->a_text && !found->a_number);
}

Test(compare_output, a_long_line_is_shown_around_its_difference)
{
    g_autofree char *filler = g_strnfill(100000, '#');
    g_autofree char *a = g_strconcat(filler, " 1.5 ", filler, NULL), *b = g_strconcat(filler, " 1.6 ", filler, NULL);
    expect_relative(a, b, 0.0625);
    cr_expect(strlen(found->b_text) < 120 && found->b_text[found->column] == '6');
}

enum { LONG_LINES = 250000, LATE_LINE = 200000 };

/* 15 MB, between `first` and `last`. */
static char *long_output(const char *first, char late, const char *last)
{
    GString *text = g_string_new(first);
    for (int line = 2; line < LONG_LINES; line++)
        g_string_append_c(
            g_string_append_c(g_string_append(text, "one of a great many lines, all of which look much the same "),
                              line == LATE_LINE ? late : 'x'),
            '\n');
    return g_string_free(g_string_append(text, last), FALSE);
}

Test(compare_output, long_output_keeps_its_end_and_notices_its_middle)
{
    g_autofree char *slow = long_output("took 10.5\n", 'x', "sum 5\n"), *fast = long_output("took 9\n", 'x', "sum 5\n");
    g_autofree char *both = g_strconcat(slow, "|", fast, NULL);
    g_autofree char *other_end = long_output("took 1\n", 'x', "sum 4\n");
    expect_relative(both, other_end, 0.2);
    cr_expect(found->has_gap && !found->gap_varies && found->first_line == LONG_LINES);

    g_autofree char *other_middle = long_output("took 9\n", 'y', "sum 5\n");
    compare(fast, other_middle);
    cr_expect(found->differs && found->first_is_in_gap && found->first_line < LATE_LINE);
}
