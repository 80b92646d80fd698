#include <criterion/criterion.h>

#include "report/analyser.h"
#include "tests/report/made_gpu.h"

#define LAUNCH ";cuLaunchKernel@libcuda.so.1"
#define SECONDS(number) ((uint64_t)((number)*1e9))

static const ShapeRow FULL = {0, 100000, 1, 1, 256, 1, 1, 32, 0, 0, NULL, NULL};
static const ShapeRow PAGEABLE = {.from_memory = "pageable", .to_memory = "device"};
static const ShapeRow PINNED = {.from_memory = "pinned", .to_memory = "device"};

static Analysis *analysis;
static ProfileId thread;
static char *text;
static double yield; /* Of PC samples; 0 for a profile that does not tell. */

static void begin_profile(void)
{
    thread = made_thread(1, 1, "app");
    profile_builder_intern(made_builder(), TABLE_DEVICE, &MADE_HOPPER);
    profile_builder_add(made_builder(), TABLE_STREAM, &(StreamRow){.device = 1});
}

static void end(void)
{
    g_clear_pointer(&analysis, analysis_destroy);
    g_clear_pointer(&text, g_free);
}

static void begin(void)
{
    end();
    yield = 1;
    analysis = analysis_create(SIDES_BOTH);
    begin_profile();
}

TestSuite(advice, .init = begin, .fini = end);

/* Lengthens the run. The host works meanwhile if there are `frames`. */
static void pass(PhaseState state, double seconds, const char *frames)
{
    ProfileBuilder *builder = made_builder();
    uint64_t start_ns = profile_builder_run(builder)->end_ns, ns = SECONDS(seconds);
    profile_builder_run(builder)->end_ns += ns;
    profile_builder_add(builder, TABLE_PHASE, &(PhaseRow){0, 0, thread, state, start_ns, start_ns + ns});
    profile_builder_add(builder, TABLE_PHASE_TOTAL, &(PhaseTotalRow){0, 0, state, 1, ns});
    for (uint64_t at = MS; frames && at <= ns; at += MS)
        profile_builder_add(builder, TABLE_SAMPLE,
                            &(SampleRow){0, thread, made_stack(frames), .time_ns = start_ns + at - 1, .weight_ns = MS});
}

static void launched(OperationTotalRow total, uint64_t calls, uint64_t waited, double idle_seconds)
{
    profile_builder_add(made_builder(), TABLE_LAUNCH_TOTAL,
                        &(LaunchTotalRow){0, total.stack, calls, waited, SECONDS(idle_seconds)});
}

/* Work that the host waits for throughout. */
static OperationTotalRow awaited(MadeWork work)
{
    OperationTotalRow total = made_work(work);
    pass(PHASE_BUSY_WAITING, total.total_ns / 1e9, NULL);
    return total;
}

/* `expected` is each finding's kind and seconds. */
#define EXPECT_ADVICE(expected)                                                                                        \
    do {                                                                                                               \
        g_autofree char *found = advise();                                                                             \
        cr_expect_str_eq(found, expected, "'%s', not '%s', in:\n%s", found, expected, text);                           \
    } while (0)

static char *advise(void)
{
    if (yield > 0)
        made_yield(made_builder(), yield);
    made_add_to(analysis);
    analysis_finish(analysis);
    text = made_text(analysis, write_text);
    json_auto_t *json = made_json(analysis);
    json_t *findings = json_object_get(json, "advice");
    GString *found = g_string_new(findings ? "" : "absent");
    for (size_t i = 0; i < json_array_size(findings); i++)
        g_string_append_printf(found, "%s%s %.2f", i ? ", " : "",
                               json_string_value(json_object_get(json_array_get(findings, i), "kind")),
                               json_real_value(json_object_get(json_array_get(findings, i), "seconds")));
    return g_string_free(found, FALSE);
}

/* 100,000 launches of 2 us, with gaps of 8 us of which the calls take 4. */
static void make_tiny_launches(const DeviceRow *device, uint64_t calls, uint64_t waited)
{
    MadeWork work = {"axpy", "main;solve" LAUNCH, device, FULL, .count = 100000, .each_ns = 2 * US};
    launched(awaited(work), calls, waited, 0.8);
    made_calls(device ? "clEnqueueNDRangeKernel" : "cuLaunchKernel", false, calls, calls * 4 * US);
    pass(PHASE_IDLE, 0.8, "main;solve");
}

Test(advice, tiny_launches_get_the_remedy_of_their_api_and_explain_the_idle_gpu)
{
    make_tiny_launches(NULL, 100000, 0);
    EXPECT_ADVICE("tiny_launches 1.00");
    EXPECT_IN(text, "1. 1.00 s, 100%: Many tiny launches of [gpu] axpy, from solve\n"
                    " 100,000 launches run for 2.00 us each, with the GPU idle for 8.00 us between them.\n");
    EXPECT_IN(text, "CUDA graph");
    begin();
    make_tiny_launches(&MADE_OPENCL_GPU, 100000, 0);
    EXPECT_ADVICE("tiny_launches 1.00");
    EXPECT_NOT_IN(text, "CUDA");
}

Test(advice, a_graph_is_not_told_to_become_one)
{
    launched(awaited((MadeWork){"axpy", .shape = FULL, .count = 500000, .each_ns = 2 * US}), 500, 500, 0.01);
    EXPECT_ADVICE("");
    EXPECT_NOT_IN(text, "Advice");
}

Test(advice, findings_that_count_the_same_gaps_say_so)
{
    make_tiny_launches(NULL, 100000, 100000);
    pass(PHASE_IDLE, 0.5, "main;write_results");
    pass(PHASE_IDLE, 0.4, "main;write_results");
    EXPECT_ADVICE("idle_gpu 1.70, tiny_launches 1.00, wait_after_launch 0.60");
    EXPECT_IN(text, "Its seconds overlap those of 1.\n3. ");
    EXPECT_IN(text, "Its seconds overlap those of 1 and 2.\n");
}

Test(advice, tiny_launches_between_long_host_work_are_not_the_trouble)
{
    launched(awaited((MadeWork){"k", .shape = FULL, .count = 2000, .each_ns = 5 * US}), 2000, 2000, 2);
    /* The first launch loads code. */
    made_calls("cuLaunchKernel", false, 2000, 410 * MS);
    pass(PHASE_IDLE, 2, "main;think");
    EXPECT_ADVICE("idle_gpu 2.00");
    EXPECT_IN(text, "The GPU is idle while the host runs think\n");
}

static void make_waits(uint64_t count, uint64_t kernel_ns)
{
    launched(awaited((MadeWork){"k", .shape = FULL, .count = count, .each_ns = kernel_ns}), count, count,
             count * 10e-6);
    made_calls("cuLaunchKernel", false, count, count * 4 * US);
    pass(PHASE_IDLE, count * 4e-6, "main" LAUNCH);
    pass(PHASE_IDLE_WAITING, count * 6e-6, NULL);
}

Test(advice, waits_matter_only_after_short_kernels)
{
    make_waits(50000, 30 * US);
    EXPECT_ADVICE("wait_after_launch 0.50");
    EXPECT_IN(text, "The host waits for 50,000 kernels of 30.0 us, and the GPU idles 10.0 us after each.");
    begin();
    make_waits(5000, 400 * US);
    EXPECT_ADVICE("");
    begin();
    make_waits(200, 10 * MS);
    EXPECT_ADVICE("");
}

Test(advice, waits_for_copies_are_left_to_the_findings_on_copies)
{
    make_waits(50000, 30 * US);
    launched(awaited((MadeWork){"memcpy DtoH", "main;get" LAUNCH, NULL, PINNED, 0, 50000, 20 * US, 1 << 20}), 50000,
             50000, 0);
    EXPECT_ADVICE("");
}

Test(advice, a_short_run_that_is_mostly_start_up_is_healthy)
{
    pass(PHASE_SETTING_UP, 0.9, NULL);
    make_waits(2000, 5 * US);
    awaited((MadeWork){"memcpy HtoD", .shape = PAGEABLE, .count = 10, .each_ns = 4 * MS, .each_bytes = 1 << 25});
    pass(PHASE_IDLE, 0.04, "main;check");
    EXPECT_ADVICE("");
}

static void make_preparation(double seconds, const char *frames)
{
    pass(PHASE_BEFORE_KERNELS, seconds, frames);
    awaited((MadeWork){"k", .shape = FULL, .count = 10, .each_ns = 50 * MS});
}

Test(advice, work_before_the_first_kernel_must_be_long_and_the_programs)
{
    make_preparation(2, "main;read_mesh");
    EXPECT_ADVICE("idle_gpu 2.00");
    EXPECT_IN(text, "start the GPU on the first data");
    begin();
    make_preparation(0.5, "main;fill");
    EXPECT_ADVICE("");
    begin();
    make_preparation(3, "_PyEval_EvalFrameDefault@python3.11");
    EXPECT_ADVICE("");
}

static void make_ending(double seconds)
{
    awaited((MadeWork){"k", .shape = FULL, .count = 10, .each_ns = 50 * MS});
    pass(PHASE_IDLE, seconds, "main;verify");
}

Test(advice, so_must_work_after_the_last_kernel)
{
    make_ending(0.5);
    EXPECT_ADVICE("");
    begin();
    make_ending(2);
    EXPECT_ADVICE("idle_gpu 2.00");
    EXPECT_IN(text, "start it on the first results");
}

#define IN_CUPTI ";trace@libcupti.so.13"

Test(advice, the_cost_of_tracing_is_not_the_programs)
{
    launched(awaited((MadeWork){"k", "main;solve" LAUNCH, NULL, FULL, .count = 100000, .each_ns = 20 * US}), 100000,
             100000, 1.1);
    made_calls("cuLaunchKernel", false, 100000, SECONDS(1.1));
    pass(PHASE_IDLE, 1, "main;solve" LAUNCH IN_CUPTI);
    pass(PHASE_IDLE, 0.1, "main;solve" LAUNCH);
    EXPECT_ADVICE("");
    EXPECT_IN(text, " 1.00 <GPU profiling>\n 0.10 solve\n");
}

static void start_sampling(void)
{
    made_calls("cuLaunchKernel", false, 2000, 408 * MS);
    pass(PHASE_SETTING_UP, 0.4, "main;solve" LAUNCH IN_CUPTI);
}

Test(advice, a_slow_first_launch_is_no_sign_that_launches_are_costly)
{
    start_sampling();
    pass(PHASE_IDLE, 0.3, "main;solve");
    launched(awaited((MadeWork){"k", "main;solve" LAUNCH, NULL, FULL, .count = 2000, .each_ns = 2 * US}), 2000, 0, 0.3);
    EXPECT_ADVICE("idle_gpu 0.30");
    EXPECT_IN(text, " start-up, 0.400 s of it gpprof's own\n");
    EXPECT_IN(text, "include 0.400 s of gpprof's own start-up.\n");
}

Test(advice, fewer_launches_would_not_shorten_the_other_work_between_them)
{
    MadeWork work = {"axpy", "main;solve" LAUNCH, NULL, FULL, .count = 100000, .each_ns = 2 * US};
    launched(awaited(work), 100000, 0, 3.4);
    made_calls("cuLaunchKernel", false, 100000, SECONDS(0.4));
    pass(PHASE_IDLE, 0.4, "main;solve" LAUNCH);
    pass(PHASE_IDLE, 3, "main;assemble");
    EXPECT_ADVICE("idle_gpu 3.40, tiny_launches 0.60");
    EXPECT_IN(text, "with the GPU idle for 4.00 us between them.");
}

static void make_alternation(const char *rank)
{
    profile_builder_run(made_builder())->rank = rank;
    awaited((MadeWork){"k", .shape = FULL, .count = 10, .each_ns = 100 * MS});
    pass(PHASE_IDLE, 1, "main;think");
}

Test(advice, a_gap_that_may_hold_unseen_work_is_not_idle)
{
    make_alternation(NULL);
    EXPECT_ADVICE("idle_gpu 1.00");
    begin();
    make_alternation(NULL);
    profile_builder_run(made_builder())->lost_gpu_records = 5;
    EXPECT_ADVICE("");
    begin();
    make_alternation("0");
    made_add_to(analysis);
    begin_profile();
    make_alternation("1");
    EXPECT_ADVICE("");
}

static void make_copies(ShapeRow memory, uint64_t count)
{
    awaited((MadeWork){"k", .shape = FULL, .count = 10, .each_ns = 100 * MS});
    awaited(
        (MadeWork){"memcpy HtoD", "main;upload" LAUNCH, NULL, memory, 0, count, 500 * MS / count, 5000000000 / count});
}

Test(advice, pageable_copies_matter_if_they_are_repeated)
{
    make_copies(PAGEABLE, 50);
    EXPECT_ADVICE("pageable_copies 0.50");
    EXPECT_IN(text, "[gpu] memcpy HtoD, from upload\n 50 copies of 100 MB go through a staging buffer, at 10.0 GB/s");
    begin();
    make_copies(PAGEABLE, 50);
    made_calls("cudaMemcpy", true, 50, SECONDS(0.75));
    pass(PHASE_IDLE_WAITING, 0.25, NULL);
    EXPECT_ADVICE("pageable_copies 0.75");
    begin();
    make_copies(PAGEABLE, 2);
    EXPECT_ADVICE("");
    begin();
    make_copies(PINNED, 50);
    EXPECT_ADVICE("");
}

Test(advice, tiny_copies_are_not_also_called_pageable)
{
    MadeWork work = {"memcpy HtoD", "main;put" LAUNCH, NULL, PAGEABLE, 0, 100000, 2 * US, 8};
    launched(awaited(work), 100000, 100000, 0.6);
    pass(PHASE_IDLE_WAITING, 0.6, NULL);
    EXPECT_ADVICE("tiny_copies 0.80");
    EXPECT_IN(text, "100,000 copies of 8 bytes take 2.00 us each");
}

static MadeWork small_kernel(const char *name, uint32_t blocks, uint64_t each_ns)
{
    MadeWork work = {name, .shape = FULL, .count = 100, .each_ns = each_ns};
    work.shape.grid_x = blocks;
    return work;
}

static void stall(ProfileId task, const char *reason, unsigned percent, unsigned ready_percent)
{
    made_stall(task, 10, "", "misc", 10 * (100 - percent - ready_percent));
    made_stall(task, 11, "", "not_selected", 10 * ready_percent);
    made_stall(task, 12, "", reason, 10 * percent);
}

Test(advice, a_small_grid_explains_its_stalls)
{
    stall(awaited(small_kernel("k", 33, 10 * MS)).task, "barrier", 80, 1);
    EXPECT_ADVICE("small_grid 0.97");
    EXPECT_IN(text, "It runs 33 blocks on 132 multiprocessors, for 10.0 ms a launch.");
}

Test(advice, grids_that_fill_the_device_together_or_are_a_librarys_are_left_alone)
{
    awaited(small_kernel("persistent", 132, 10 * MS));
    MadeWork library = small_kernel("gemv", 8, 10 * MS), groups = small_kernel("wide", 24, 10 * MS);
    library.stack = "main;cublasSgemv@libcublas.so.13" LAUNCH;
    stall(awaited(library).task, "barrier", 80, 1);
    awaited(small_kernel("ncclDevKernel_AllReduce", 8, 10 * MS));
    groups.device = &MADE_OPENCL_GPU;
    awaited(groups);
    EXPECT_ADVICE("");

    begin();
    OperationTotalRow total = made_work(small_kernel("in_eight_streams", 16, 80 * MS));
    ((DeviceRow *)profile_builder_edit(made_builder(), TABLE_DEVICE, total.device))->busy_ns = SECONDS(1);
    pass(PHASE_BUSY_WAITING, 1, NULL);
    EXPECT_ADVICE("");
}

static void make_side_by_side(MadeWork one, MadeWork other)
{
    made_work(one);
    OperationTotalRow total = awaited(other);
    ((DeviceRow *)profile_builder_edit(made_builder(), TABLE_DEVICE, total.device))->busy_ns = total.total_ns;
}

Test(advice, work_that_is_hidden_behind_another_streams_is_left_alone)
{
    make_side_by_side(small_kernel("monitor", 1, 10 * MS), small_kernel("large", 10000, 10 * MS));
    EXPECT_ADVICE("");
    begin();
    make_side_by_side((MadeWork){"memcpy HtoD", "main;upload" LAUNCH, NULL, PAGEABLE, 0, 100, 5 * MS, 1 << 25},
                      small_kernel("large", 10000, 10 * MS));
    EXPECT_ADVICE("");
    begin();
    make_side_by_side(small_kernel("one", 1, 9 * MS), small_kernel("other", 1, 10 * MS));
    EXPECT_ADVICE("small_grid 1.00, small_grid 0.90");
}

Test(advice, a_kernel_that_the_host_never_waits_for_is_left_alone)
{
    made_calls("cudaFree", true, 1, SECONDS(0.5));
    pass(PHASE_SETTING_UP, 0.5, NULL);
    made_work(small_kernel("k", 1, 10 * MS));
    pass(PHASE_BUSY, 1, "main;work");
    EXPECT_ADVICE("");
}

Test(advice, a_dominant_stall_names_its_line_unless_other_warps_hide_it)
{
    stall(awaited(small_kernel("k", 10000, 10 * MS)).task, "barrier", 80, 2);
    EXPECT_ADVICE("stall 0.80");
    EXPECT_IN(text,
              "Stalls on barrier in [gpu] k, at heat.cu:12\n 80% of its samples: waiting for the rest of its block.");
    static const struct {
        const char *reason;
        unsigned percent, ready_percent;
    } healthy[] = {{"barrier", 80, 10}, {"barrier", 45, 1},         {"math_pipe_throttle", 90, 1},
                   {"running", 100, 0}, {"long_scoreboard", 95, 1}, {"a_new_reason", 95, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(healthy); i++) {
        begin();
        stall(awaited(small_kernel("k", 10000, 10 * MS)).task, healthy[i].reason, healthy[i].percent,
              healthy[i].ready_percent);
        EXPECT_ADVICE("");
    }
}

Test(advice, a_stall_must_dominate_whatever_the_samples_that_did_not_come)
{
    static const struct {
        double yield;
        const char *advice;
    } cases[] = {{0.7, "stall 0.80"}, {0.6, ""}, {0.02, ""}, {0, ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        begin();
        stall(awaited(small_kernel("k", 10000, 10 * MS)).task, "barrier", 80, 2);
        yield = cases[i].yield;
        EXPECT_ADVICE(cases[i].advice);
    }
}

Test(advice, stalls_that_a_double_can_cause_name_it_where_its_units_are_few)
{
    static const struct {
        const char *reason;
        uint32_t capability;
        bool is_named;
    } cases[] = {{"short_scoreboard", 89, true}, {"tex_throttle", 75, true},      {"short_scoreboard", 120, true},
                 {"barrier", 89, false},         {"short_scoreboard", 90, false}, {"tex_throttle", 100, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        begin();
        OperationTotalRow total = awaited(small_kernel("k", 10000, 10 * MS));
        ((DeviceRow *)profile_builder_edit(made_builder(), TABLE_DEVICE, total.device))->capability =
            cases[i].capability;
        stall(total.task, cases[i].reason, 80, 2);
        EXPECT_ADVICE("stall 0.80");
        cr_expect_eq(strstr(text, "double that is not meant") != NULL, cases[i].is_named, "%s", text);
    }
}

Test(advice, a_stall_that_other_warps_hide_still_names_doubles)
{
    for (int is_geforce = 0; is_geforce <= 1; is_geforce++) {
        begin();
        OperationTotalRow total = awaited(small_kernel("k", 10000, 10 * MS));
        ((DeviceRow *)profile_builder_edit(made_builder(), TABLE_DEVICE, total.device))->capability =
            is_geforce ? 120 : 90;
        stall(total.task, "short_scoreboard", 80, 20);
        EXPECT_ADVICE("");
        cr_expect_eq(strstr(text, "an unmeant double") != NULL, is_geforce, "%s", text);
    }
}

/* The shares are those of tests/hardware/programs/stalls.cu on an H100. */
Test(advice, a_chain_of_arithmetic_at_full_occupancy_is_healthy_and_a_lone_working_warp_is_not)
{
    stall(awaited(small_kernel("calls_function", 16384, 10 * MS)).task, "wait", 51, 47);
    stall(awaited(small_kernel("barrier_bound", 16384, 10 * MS)).task, "barrier", 87, 4);
    EXPECT_ADVICE("stall 0.87");
}

Test(advice, a_memory_stall_with_few_warps_blames_what_limits_them)
{
    MadeWork work = small_kernel("k", 10000, 10 * MS);
    work.shape.shared_bytes = 200000;
    stall(awaited(work).task, "long_scoreboard", 90, 1);
    EXPECT_ADVICE("stall 0.90");
    EXPECT_IN(text, "waiting for global memory, with 12% occupancy.\n Use less shared memory");
    begin();
    ProfileId task = awaited(work).task;
    stall(task, "long_scoreboard", 90, 1);
    made_stall(task, 13, "", "gmma", 20);
    EXPECT_ADVICE("");
}

/* Its 25.6 million threads take 0.2 ms, in which the device could move 23 bytes for each. */
static void make_memory_stall(uint64_t bytes, const char *doubt)
{
    MadeWork work = {"k", .shape = FULL, .count = 5000, .each_ns = 200 * US};
    OperationTotalRow total = awaited(work);
    stall(total.task, "long_scoreboard", 90, 1);
    profile_builder_add(
        made_builder(), TABLE_KERNEL_WORK,
        &(KernelWorkRow){.task = total.task, .device = total.device, .load_bytes = bytes, .doubt = doubt});
}

Test(advice, a_memory_stall_is_healthy_near_peak_bandwidth)
{
    make_memory_stall(20, NULL);
    EXPECT_ADVICE("");
    begin();
    make_memory_stall(4, NULL);
    EXPECT_ADVICE("stall 0.90");
    EXPECT_IN(text, "waiting for global memory, at 17% of peak bandwidth.\n Have neighbouring threads");
    begin();
    make_memory_stall(4, "a loop of unknown length");
    EXPECT_ADVICE("");
}

static void write_short(const Analysis *finished, FILE *out)
{
    write_short_text(finished, 80, out);
}

Test(advice, five_are_kept_and_the_short_report_has_three)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g"};
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++)
        awaited(small_kernel(names[i], 1, (10 + i) * MS));
    EXPECT_ADVICE("small_grid 1.60, small_grid 1.50, small_grid 1.40, small_grid 1.30, small_grid 1.20");
    EXPECT_NOT_IN(text, "seconds overlap");
    g_autofree char *brief = made_text(analysis, write_short);
    EXPECT_IN(brief, "streams at once.\n(2 more in gpprof report)\n");
    EXPECT_NOT_IN(brief, "\n4. ");
}

Test(advice, several_devices_save_no_more_than_the_wall_time)
{
    DeviceRow second = MADE_HOPPER;
    second.uuid = "second";
    MadeWork work = small_kernel("k", 1, 10 * MS);
    awaited(work);
    work.device = &second;
    made_work(work);
    EXPECT_ADVICE("small_grid 1.00");
}

static void make_rank(const char *rank)
{
    profile_builder_run(made_builder())->rank = rank;
    make_copies(PAGEABLE, 50);
}

Test(advice, runs_add_up_and_ranks_do_not)
{
    make_rank(NULL);
    made_add_to(analysis);
    begin_profile();
    make_rank(NULL);
    EXPECT_ADVICE("pageable_copies 1.00");
    begin();
    make_rank("0");
    made_add_to(analysis);
    begin_profile();
    make_rank("1");
    EXPECT_ADVICE("pageable_copies 0.50");
}

Test(advice, a_filter_or_no_gpu_work_leaves_it_out)
{
    filter_add(analysis->filter, FILTER_FUNCTION, FILTER_KEEP, "--focus=", "upload");
    make_copies(PAGEABLE, 50);
    EXPECT_ADVICE("absent");
    begin();
    pass(PHASE_IDLE, 1, "main");
    EXPECT_ADVICE("absent");
}
