#include <criterion/criterion.h>

#include "report/analyser.h"
#include "report/text/writers.h"
#include "report/views/cycles.h"

static ProfileId append(Profile *profile, ProfileTable table, void *row)
{
    *(ProfileId *)row = profile_count(profile, table) + 1;
    return g_array_append_vals(profile->tables[table], row, 1)->len;
}

/* The functions are f1 and so on, and each has the frame of its own id. */
static Profile *profile_of_functions(unsigned count)
{
    Profile *profile = profile_create();
    append(profile, TABLE_RUN,
           &(RunRow){.command = "app", .sampler = SAMPLER_GMON, .frequency_hz = 100, .complete = 1});
    append(profile, TABLE_PROCESS, &(ProcessRow){.name = "app"});
    append(profile, TABLE_THREAD, &(ThreadRow){.process = 1});
    append(profile, TABLE_MODULE, &(ModuleRow){.name = "app"});
    for (ProfileId id = 1; id <= count; id++) {
        g_autofree char *name = g_strdup_printf("f%u", id);
        append(profile, TABLE_FUNCTION,
               &(FunctionRow){.module = 1, .name = g_string_chunk_insert(profile->strings, name)});
        append(profile, TABLE_FRAME, &(FrameRow){.module = 1, .address = id});
        append(profile, TABLE_LOCATION, &(LocationRow){.frame = id, .function = id});
    }
    return profile;
}

static void add_calls(Profile *profile, ProfileId caller, ProfileId callee, uint64_t count)
{
    append(profile, TABLE_CALL_COUNT,
           &(CallCountRow){.caller = caller, .callee = callee, .method = COUNTED_IN_GMON, .count = count});
}

static void add_seconds(Profile *profile, ProfileId function, uint64_t seconds)
{
    ProfileId stack = append(profile, TABLE_STACK, &(StackRow){.frame = function});
    append(profile, TABLE_SAMPLE, &(SampleRow){.thread = 1, .stack = stack, .weight_ns = seconds * 1000000000});
}

static Analysis *analyse(Profile *profile)
{
    Analysis *analysis = analysis_create(SIDES_BOTH);
    analysis_add(analysis, profile);
    analysis_finish(analysis);
    return analysis;
}

static double total_seconds(const Analysis *analysis, const char *name)
{
    for (guint i = 0; i < analysis->functions->len; i++)
        if (g_str_equal(((const Function *)analysis->functions->pdata[i])->name, name))
            return ((const Function *)analysis->functions->pdata[i])->cost->total / 1e9;
    return -1;
}

Test(estimated_callers, exponentially_many_paths_keep_every_share)
{
    enum { LAYERS = 60, BOTTOM = 2 * LAYERS + 1 };
    g_autoptr(Profile) profile = profile_of_functions(BOTTOM);
    for (ProfileId left = 1; left < BOTTOM; left += 2) {
        for (ProfileId callee = left + 2; callee <= MIN(left + 3, BOTTOM); callee++) {
            add_calls(profile, left, callee, 3);
            add_calls(profile, left + 1, callee, 1);
        }
    }
    add_seconds(profile, BOTTOM, 8);
    g_autoptr(Analysis) analysis = analyse(profile);
    cr_expect_lt(profile_count(profile, TABLE_SAMPLE), 25000);
    cr_expect_eq(analysis->total, 8000000000);
    for (ProfileId id = 1; id < BOTTOM; id++) {
        g_autofree char *name = g_strdup_printf("f%u", id);
        cr_expect_float_eq(total_seconds(analysis, name), id % 2 ? 6 : 2, 1e-6, "%s", name);
    }
}

Test(estimated_callers, cycle_is_shared_out_as_a_whole_over_real_arcs)
{
    g_autoptr(Profile) profile = profile_of_functions(6);
    const ProfileId arcs[][3] = {{1, 3, 1}, {2, 5, 3}, {3, 4, 50}, {4, 5, 50}, {5, 3, 50}, {4, 4, 9}, {5, 6, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(arcs); i++)
        add_calls(profile, arcs[i][0], arcs[i][1], arcs[i][2]);
    add_seconds(profile, 4, 4);
    add_seconds(profile, 6, 8);
    g_autoptr(Analysis) analysis = analyse(profile);
    cr_expect_float_eq(total_seconds(analysis, "f1"), 3, 1e-6);
    cr_expect_float_eq(total_seconds(analysis, "f2"), 9, 1e-6);
    guint arc_count = 0;
    for (guint i = 0; i < analysis->functions->len; i++)
        arc_count += ((const Function *)analysis->functions->pdata[i])->callees->len;
    cr_expect_eq(arc_count, G_N_ELEMENTS(arcs));

    g_auto(Cycles) cycles = cycles_find(analysis->functions);
    cr_assert_eq(cycles.list->len, 1);
    const Cycle *cycle = cycles.list->pdata[0];
    cr_expect_eq(cycle->members->len, 3);
    cr_expect_eq(cycle->cost.self, 4000000000);
    cr_expect_eq(cycle->cost.total, 12000000000);
    cr_expect_eq(cycle->outer_calls, 4);
    cr_expect_eq(cycle->inner_calls, 159);
}

Test(estimated_callers, paths_do_not_multiply_hot_places_by_callers)
{
    enum { CALLERS = 500, PLACES = 500, HOT = CALLERS + 1 };
    g_autoptr(Profile) profile = profile_of_functions(HOT);
    for (ProfileId id = 1; id <= CALLERS; id++)
        add_calls(profile, id, HOT, id % 2 ? 3 : 1);
    for (int i = 0; i < PLACES; i++) {
        ProfileId frame = append(profile, TABLE_FRAME, &(FrameRow){.module = 1, .address = HOT + 1 + i});
        append(profile, TABLE_LOCATION, &(LocationRow){.frame = frame, .function = HOT});
        add_seconds(profile, frame, 2);
    }
    g_autoptr(Analysis) analysis = analyse(profile);
    cr_expect_lt(profile_count(profile, TABLE_SAMPLE), 25000);
    for (ProfileId id = 1; id <= CALLERS; id++) {
        g_autofree char *name = g_strdup_printf("f%u", id);
        cr_expect_float_eq(total_seconds(analysis, name), id % 2 ? 3 : 1, 1e-6, "%s", name);
    }
}

Test(estimated_callers, endless_chain_is_cut_and_loses_no_time)
{
    enum { LENGTH = 20000 };
    g_autoptr(Profile) profile = profile_of_functions(LENGTH);
    for (ProfileId id = 1; id < LENGTH; id++)
        add_calls(profile, id, id + 1, 1);
    add_seconds(profile, LENGTH, 5);
    g_autoptr(Analysis) analysis = analyse(profile);
    cr_expect_float_eq(total_seconds(analysis, "<truncated>"), 5, 1e-9);
    g_auto(Cycles) cycles = cycles_find(analysis->functions);
    cr_expect_eq(cycles.list->len, 0);
}

Test(estimated_callers, ways_round_a_long_cycle_share_their_beginnings)
{
    enum { LENGTH = 5000, MAIN = LENGTH + 1 };
    g_autoptr(Profile) profile = profile_of_functions(MAIN);
    add_calls(profile, MAIN, 1, 1);
    for (ProfileId id = 1; id <= LENGTH; id++) {
        add_calls(profile, id, id % LENGTH + 1, 1);
        add_seconds(profile, id, 1);
    }
    g_autoptr(Analysis) analysis = analyse(profile);
    cr_expect_lt(profile_count(profile, TABLE_STACK), 3 * LENGTH);
    cr_expect_float_eq(total_seconds(analysis, "f5001"), LENGTH, 1e-6);
    cr_expect_float_eq(total_seconds(analysis, "f4001"), 1000, 1e-6);
}

Test(estimated_callers, the_way_across_a_cycle_is_a_shortest_one)
{
    g_autoptr(Profile) profile = profile_of_functions(7);
    const ProfileId arcs[][2] = {{1, 2}, {2, 3}, {3, 4}, {4, 7}, {6, 7}, {5, 7}, {2, 5}, {2, 6}, {7, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(arcs); i++)
        add_calls(profile, arcs[i][0], arcs[i][1], 1);
    add_seconds(profile, 7, 2);
    g_autoptr(Analysis) analysis = analyse(profile);
    cr_expect_float_eq(total_seconds(analysis, "f6"), 2, 1e-6);
    cr_expect_float_eq(total_seconds(analysis, "f5") + total_seconds(analysis, "f4"), 0, 1e-6);
}
