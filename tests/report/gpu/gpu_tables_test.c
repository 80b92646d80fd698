#include <criterion/criterion.h>

#include "report/analyser.h"
#include "tests/report/made_gpu.h"

static Analysis *analysis;
static char *text;
static json_t *json;

static void begin(void)
{
    analysis = analysis_create(SIDES_BOTH);
}

static void finish(void)
{
    made_add_to(analysis);
    analysis_finish(analysis);
    text = made_text(analysis, write_text);
    json = made_json(analysis);
}

static void end(void)
{
    analysis_destroy(analysis);
    g_free(text);
    json_decref(json);
}

TestSuite(gpu_tables, .init = begin, .fini = end);

static void expect_json(const char *part)
{
    g_autofree char *compact = json_dumps(json, JSON_REAL_PRECISION(6));
    g_strdelimit(compact, "\"", '\'');
    EXPECT_IN(compact, part);
}

static ShapeRow launch(uint32_t grid, uint32_t block, uint32_t registers, uint32_t shared_bytes)
{
    return (ShapeRow){0, grid, 1, 1, block, 1, 1, registers, shared_bytes, 0, NULL, NULL};
}

Test(gpu_tables, a_kernel_has_its_occupancy_and_what_limits_it)
{
    made_work((MadeWork){"full", .shape = launch(1000, 256, 32, 0), .count = 4, .each_ns = 500 * MS});
    made_work((MadeWork){"wide", .shape = launch(1000, 256, 128, 0), .count = 4, .each_ns = 25 * MS});
    made_work((MadeWork){"tiled", .shape = launch(1000, 128, 32, 49152), .count = 4, .each_ns = 1500 * US});
    made_work((MadeWork){"narrow", .shape = launch(1000, 32, 16, 0), .count = 4, .each_ns = 999600});
    finish();
    EXPECT_IN(text, " 2.00 4 500 ms 500 ms 500 ms 1000 256 32 0 100% [gpu] full\n");
    EXPECT_IN(text, " 25.0 ms 1000 256 128 0 25% registers [gpu] wide\n");
    EXPECT_IN(text, " 1.50 ms 1000 128 32 49152 25% shared memory [gpu] tiled\n");
    EXPECT_IN(text, " 1.00 ms 1000 32 16 0 50% block size [gpu] narrow\n");
    expect_json("'registers': 128, 'shared_bytes': 0, 'occupancy': 0.25, 'occupancy_limit': 'registers'}");
}

Test(gpu_tables, shapes_are_summed_over_files_and_the_least_share_a_row)
{
    for (unsigned grid = 1; grid <= 8; grid++)
        made_work((MadeWork){"k", .shape = launch(grid, 256, 32, 0), .count = 1, .each_ns = 100 * MS * grid});
    made_add_to(analysis);
    made_work((MadeWork){"k", .shape = launch(1, 256, 32, 0), .count = 2, .each_ns = 400 * MS});
    finish();
    EXPECT_IN(text, " 4.40 10 100 ms 440 ms 800 ms [gpu] k\n 0.90 3 100 ms 300 ms 400 ms 1 256 32 0 100% of which\n");
    EXPECT_IN(text, " 5 256 32 0 100% of which\n 0.90 3 200 ms 300 ms 400 ms in 3 other shapes\n");
    expect_json("'min_seconds': 0.1, 'mean_seconds': 0.44, 'max_seconds': 0.8");
    expect_json("'shape': {'grid': [1, 1, 1]");
}

Test(gpu_tables, one_shape_on_two_kinds_of_device_has_two_occupancies)
{
    DeviceRow smaller = MADE_HOPPER;
    smaller.uuid = "smaller";
    smaller.max_warps = 48;
    made_work((MadeWork){"k", .shape = launch(9, 1024, 32, 0), .count = 1, .each_ns = MS});
    made_work((MadeWork){"k", .device = &smaller, .shape = launch(9, 1024, 32, 0), .count = 1, .each_ns = MS});
    finish();
    EXPECT_IN(text, " 100% of which\n");
    EXPECT_IN(text, " 67% block size of which\n");
}

Test(gpu_tables, what_opencl_does_not_tell_is_blank)
{
    ProfileId task = made_work((MadeWork){"k", .device = &MADE_OPENCL_CPU, .shape = launch(4096, 0, 0, 0), .count = 2,
                                          .each_ns = MS})
                         .task;
    made_stall(task, 7, "x *= x;", "running", 10);
    made_calls("clFinish", true, 2, 3 * MS);
    made_calls("cudaFree", false, 1, 3 * US);
    finish();
    EXPECT_IN(text, " max grid shared name\n 0.00200 2 1.00 ms 1.00 ms 1.00 ms 4096 items 0 [gpu] k\n");
    EXPECT_IN(text, "Kernel lines:\n[gpu] k: 2.00 ms, 2 launches, grid 4096 items\n share line source\n"
                    " 100% heat.cu:7 x *= x;\n");
    EXPECT_IN(text, "OpenCL calls, in elapsed time:\n seconds calls mean name\n 0.00300 2 1.50 ms clFinish (waits)\n");
    EXPECT_IN(text, "CUDA calls, in elapsed time:\n seconds calls mean name\n 0.00000 1 3.00 us cudaFree\n");
    expect_json("'block': null, 'registers': null, 'shared_bytes': 0, 'occupancy': null, 'occupancy_limit': null");
}

static void make_copies(const char *name, const char *from, const char *to, uint64_t each_ns, uint64_t each_bytes)
{
    made_work((MadeWork){name, .shape = {.from_memory = from, .to_memory = to}, .count = 10, .each_ns = each_ns,
                         .each_bytes = each_bytes});
}

Test(gpu_tables, copies_are_apart_by_direction_and_memory)
{
    make_copies("memcpy HtoD", "pageable", "device", 100 * MS, 500000000);
    make_copies("memcpy HtoD", "pinned", "device", 10 * MS, 500000000);
    make_copies("memcpy DtoD", "device", "device", MS, 500000000);
    make_copies("memcpy HtoH", "pinned", "pageable", MS, 4);
    make_copies("map", "device", "a\tnew kind", MS, 0);
    finish();
    EXPECT_IN(text, " 5,000,000,000 5.0 pageable [gpu] memcpy HtoD\n");
    EXPECT_IN(text, " 5,000,000,000 50.0 pinned [gpu] memcpy HtoD\n");
    EXPECT_IN(text, " 500.0 device [gpu] memcpy DtoD\n");
    EXPECT_IN(text, " 40 <0.1 pinned to pageable [gpu] memcpy HtoH\n");
    EXPECT_IN(text, " 1.00 ms [gpu] map\n");
    expect_json("{'from': 'pinned', 'to': 'device', 'calls': 10, 'seconds': 0.1, 'min_seconds': 0.01, 'mean_seconds': "
                "0.01, 'max_seconds': 0.01, 'bytes': 5000000000, 'gbytes_per_second': 50.0}");
}

Test(gpu_tables, a_time_range_cuts_seconds_but_not_durations)
{
    filter_set_range(analysis->filter, (TimeRange){1500 * MS, 9000 * MS});
    OperationTotalRow total = made_work((MadeWork){"k", .shape = launch(1, 32, 8, 0), .count = 3, .each_ns = MS});
    static const uint64_t milliseconds[][2] = {{0, 100}, {1000, 2000}, {3000, 6000}};
    for (size_t i = 0; i < G_N_ELEMENTS(milliseconds); i++)
        profile_builder_add(made_builder(), TABLE_OPERATION,
                            &(OperationRow){0, total.task, 0, total.stack, total.device, total.shape,
                                            .start_ns = milliseconds[i][0] * MS, .end_ns = milliseconds[i][1] * MS});
    finish();
    EXPECT_IN(text, " 3.50 2 1.00 s 2.00 s 3.00 s 1 32 ");
}

Test(gpu_tables, migrations_follow_the_process_filter)
{
    filter_add(analysis->filter, FILTER_PROCESS, FILTER_IGNORE, "--ignore-process=", "other");
    static const char *const names[] = {"one", "two", "other"};
    for (ProfileId process = 1; process <= G_N_ELEMENTS(names); process++) {
        made_thread(process, process, names[process - 1]);
        made_sample("main", 1000, 0);
        profile_builder_add(made_builder(), TABLE_MIGRATION,
                            &(MigrationRow){0, process, "HtoD", 5, 1000 * MS, 100 * MS});
        profile_builder_add(made_builder(), TABLE_MIGRATION, &(MigrationRow){0, process, "CPU page faults", 7, 0, 0});
    }
    finish();
    EXPECT_IN(text, " seconds count bytes GB/s kind\n 0.20 10 2,000,000,000 10.0 HtoD\n 14 CPU page faults\n");
    expect_json("{'kind': 'CPU page faults', 'count': 14, 'seconds': null, 'bytes': null, 'gbytes_per_second': null}");
}

Test(gpu_tables, occupancy_goes_by_the_warp_size_of_the_device)
{
    DeviceRow wide = MADE_HOPPER, unknown = MADE_HOPPER;
    wide.warp_threads = 64;
    unknown.warp_threads = 0;
    ShapeRow shape = launch(1, 256, 32, 0);
    cr_expect_eq(occupancy_of(&MADE_HOPPER, &shape).warps, 64);
    cr_expect_eq(occupancy_of(&wide, &shape).warps, 32, "each warp needs twice the registers");
    cr_expect_eq(occupancy_of(&unknown, &shape).warps, 0);
}

Test(gpu_tables, absurd_shapes_and_devices_have_no_occupancy)
{
    DeviceRow future = MADE_HOPPER, empty = {.capability = 90};
    future.capability = 130;
    ShapeRow usual = launch(1, 256, 32, 0), huge = {0, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, NULL, NULL};
    ShapeRow greedy = launch(1, 256, ~0U, ~0U);
    cr_expect_eq(occupancy_of(&future, &usual).warps, 0);
    cr_expect_eq(occupancy_of(&empty, &usual).warps, 0);
    cr_expect_eq(occupancy_of(&MADE_HOPPER, &greedy).warps, 0);
    made_work((MadeWork){"k", .shape = huge, .count = 1});
    finish();
    EXPECT_NOT_IN(text, "occupancy");
}

Test(gpu_tables, set_up_is_no_part_of_the_usual_call_and_medians_are_of_all_profiles)
{
    for (uint64_t each_ns = 8 * US; each_ns <= 10 * US; each_ns += US) {
        if (each_ns > 8 * US)
            made_add_to(analysis);
        CallTotalRow calls = {0, 0, "cudaLaunchKernel", false, 1001, 400 * MS + 1000 * each_ns, 1, 400 * MS, each_ns};
        ProfileId call = profile_builder_add(made_builder(), TABLE_CALL_TOTAL, &calls);
        profile_builder_add(made_builder(), TABLE_CALL_DURATION, &(CallDurationRow){0, call, each_ns, 1000});
    }
    finish();
    EXPECT_IN(text, " 3000 9.00 us 9.00 us 10.0 us cudaLaunchKernel\n");
    EXPECT_IN(text, " 3 400 ms cudaLaunchKernel (set-up)\n");
    EXPECT_NOT_IN(text, "include any set-up");
    expect_json("'calls': 3003, 'seconds': 1.227, 'mean_seconds': 9e-6, 'median_seconds': 9e-6, 'max_seconds': 1e-5, "
                "'set_up_calls': 3, 'set_up_seconds': 1.2");
}
