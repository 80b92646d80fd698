#include <criterion/criterion.h>

#include "profile/builder.h"
#include "report/analyser.h"
#include "tests/report/made_profile.h"

enum { MILLISECOND = 1000000, LOOP_BYTES = 100 };

/* In the function `solve`. */
static ProfileId frame_at(uint64_t address, unsigned line)
{
    ProfileBuilder *builder = made_builder();
    ProfileId module = profile_builder_intern(builder, TABLE_MODULE, &(ModuleRow){.name = "app", .path = "app"});
    LocationRow location = {
        .frame = profile_builder_frame(builder, module, address),
        .function = profile_builder_intern(builder, TABLE_FUNCTION, &(FunctionRow){.module = module, .name = "solve"}),
        .source = profile_builder_intern(builder, TABLE_SOURCE, &(SourceRow){.path = "/src/solve.f90"}),
        .line = line};
    if (location.frame > profile_builder_count(builder, TABLE_LOCATION))
        profile_builder_add(builder, TABLE_LOCATION, &location);
    return location.frame;
}

/* It has LOOP_BYTES for each of its levels. */
static ProfileId made_loop(LoopRow row, uint64_t address, unsigned test_line, unsigned first_line, unsigned last_line)
{
    row.frame = frame_at(address, test_line);
    ProfileId id = profile_builder_add(made_builder(), TABLE_LOOP, &row);
    profile_builder_add(made_builder(), TABLE_LOOP_RANGE,
                        &(LoopRangeRow){0, id, address, address + (uint64_t)row.levels * LOOP_BYTES});
    profile_builder_add(made_builder(), TABLE_LOOP_LINES, &(LoopLinesRow){0, id, 0, first_line, last_line, test_line});
    return id;
}

static ProfileId stack_at(ProfileId caller, uint64_t address)
{
    return profile_builder_stack(made_builder(), caller, frame_at(address, 1));
}

static void spend(ProfileId stack, uint64_t milliseconds)
{
    profile_builder_add(made_builder(), TABLE_SAMPLE,
                        &(SampleRow){.thread = 1, .stack = stack, .weight_ns = milliseconds * MILLISECOND});
}

/* Each loop is "depth first-last total self bits;", in milliseconds. */
static void expect_loops(const char *expected)
{
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    g_autoptr(GString) found = g_string_new(NULL);
    made_thread(1, 1, "app");
    made_add_to(analysis);
    analysis_finish(analysis);
    ARRAY_FOR_EACH (const Loop, loop, analysis->loops->list)
        g_string_append_printf(found, "%u %u-%u %u %u %u;", loop->depth, (unsigned)loop->at.line,
                               (unsigned)loop->last_line, (unsigned)(loop->cost[LOOP_TIME].total / MILLISECOND),
                               (unsigned)(loop->cost[LOOP_TIME].self / MILLISECOND), loop->code.vector_bits);
    cr_expect_str_eq(found->str, expected, "%s", found->str);
}

Test(loops, vector_remainder_versioned_and_peeled_copies_are_joined)
{
    ProfileId outer = made_loop((LoopRow){.levels = 3}, 1000, 10, 10, 13);
    made_loop((LoopRow){.parent = outer, .levels = 1, .vector_bits = 256}, 1100, 13, 13, 13);
    made_loop((LoopRow){.parent = outer, .levels = 1}, 1200, 11, 11, 13);
    ProfileId version = made_loop((LoopRow){.levels = 2}, 2000, 10, 10, 13);
    made_loop((LoopRow){.parent = version, .levels = 1}, 2100, 11, 11, 13);
    made_loop((LoopRow){.levels = 1}, 3000, 11, 11, 13);
    made_loop((LoopRow){.levels = 1}, 4000, 14, 14, 15);
    const uint64_t times[][2] = {{1001, 1}, {1101, 50}, {1201, 10}, {2101, 20}, {3001, 5}, {4001, 7}, {5001, 9}};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        spend(stack_at(0, times[i][0]), times[i][1]);
    expect_loops("1 10-13 86 1 0;2 11-13 85 85 256;1 14-15 7 7 0;");
}

Test(loops, a_loop_whose_lines_stray_into_the_next_stays_apart)
{
    made_loop((LoopRow){.levels = 1}, 1000, 10, 10, 16);
    made_loop((LoopRow){.levels = 1}, 2000, 14, 14, 16);
    spend(stack_at(0, 1001), 2);
    spend(stack_at(0, 2001), 1);
    expect_loops("1 10-16 2 2 0;1 14-16 1 1 0;");
}

Test(loops, calls_and_the_kernel_count_once_though_the_function_recurses)
{
    made_loop((LoopRow){.levels = 1}, 1000, 10, 10, 12);
    made_loop((LoopRow){.levels = 1}, 2000, 10, 10, 12);
    ProfileId again = stack_at(stack_at(0, 1001), 2001);
    ProfileId kernel = profile_builder_stack_row(made_builder(), made_stack("<kernel>")).frame;
    spend(again, 1);
    spend(profile_builder_stack(made_builder(), again, kernel), 2);
    spend(stack_at(again, 3000), 4);
    expect_loops("1 10-12 7 3 0;");
}

static void write_short(const Analysis *analysis, FILE *out)
{
    write_short_text(analysis, 100, out);
}

Test(loops, waiting_does_not_keep_the_hottest_off_the_short_report)
{
    made_loop((LoopRow){.levels = 1}, 1000, 10, 10, 12);
    ProfileId stack = stack_at(0, 1001);
    made_thread(1, 1, "app");
    made_samples("rest", 250, 0);
    made_samples("rest;<OpenMP wait>", 450, 0);
    spend(stack, 300);
    g_autofree char *text = made_report(SIDES_BOTH, write_short);
    EXPECT_IN(text, "solve, solve.f90:10-12");
}
