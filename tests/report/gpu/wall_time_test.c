#include <criterion/criterion.h>

#include "report/analyser.h"
#include "tests/report/made_gpu.h"

static ProfileId launcher, worker, kernel;
static uint64_t now_ns;

static void begin_profile(void)
{
    now_ns = 0;
    launcher = made_thread(10, 10, "app");
    worker = made_thread(10, 11, "worker");
    kernel = made_operations("main;step", TASK_KERNEL, "work", 10, 100);
    profile_builder_run(made_builder())->kernel_sampled = true;
    profile_builder_add(made_builder(), TABLE_STREAM,
                        &(StreamRow){.device = 1, .process = 1, .number = 7, .count = 10, .busy_ns = 100 * MS});
    made_calls("cudaMalloc", false, 1, US);
    made_calls("cudaStreamQuery", false, 1, US);
}

TestSuite(wall_time, .init = begin_profile);

/* From the start of the next phase. */
static void add_samples(ProfileId thread, const char *frames, unsigned milliseconds, unsigned flags)
{
    for (unsigned i = 0; i < milliseconds; i++)
        profile_builder_add(made_builder(), TABLE_SAMPLE,
                            &(SampleRow){0, thread, made_stack(frames), flags,
                                         .time_ns = now_ns + (i + 1) * MS - thread * US, .weight_ns = MS});
}

static void end_phase(PhaseState state, unsigned milliseconds)
{
    ProfileBuilder *builder = made_builder();
    PhaseRow phase = {0, state <= PHASE_BUSY_WAITING ? kernel : 0, launcher, state, now_ns, now_ns + milliseconds * MS};
    profile_builder_add(builder, TABLE_PHASE, &phase);
    PhaseTotalRow *total = profile_builder_edit(
        builder, TABLE_PHASE_TOTAL,
        profile_builder_intern(builder, TABLE_PHASE_TOTAL, &(PhaseTotalRow){.state = state, .task = phase.task}));
    total->count++;
    total->total_ns += milliseconds * MS;
    now_ns = profile_builder_run(builder)->end_ns = phase.end_ns;
}

static Analysis *finish(Analysis *analysis)
{
    made_add_to(analysis);
    analysis_finish(analysis);
    return analysis;
}

static void expect_parts(const Analysis *analysis, const unsigned *milliseconds)
{
    uint64_t sum_ns = 0;
    for (int part = 0; part < WALL_PARTS; part++) {
        uint64_t ns = analysis->wall_time->parts_ns[part];
        cr_expect_eq((ns + MS / 2) / MS, milliseconds[part], "part %d is %lu ns", part, ns);
        sum_ns += ns;
    }
    cr_expect_eq(sum_ns, analysis->summary.wall_ns);
}
#define EXPECT_PARTS(analysis, ...) expect_parts(analysis, (unsigned[WALL_PARTS]){__VA_ARGS__})

static void add_every_state(void)
{
    add_samples(launcher, "main;cudaMalloc", 100, 0);
    end_phase(PHASE_BEFORE_KERNELS, 110);
    add_samples(launcher, "main;read_input", 50, 0);
    end_phase(PHASE_BEFORE_KERNELS, 50);
    add_samples(launcher, "main;residual;std::copy;matmul@libgfortran;memmove@libc.so.6", 300, 0);
    end_phase(PHASE_IDLE, 400);
    add_samples(launcher, "main;step", 200, 0);
    end_phase(PHASE_BUSY, 200);
    add_samples(launcher, "main;step", 220, SAMPLE_IN_GPU_WAIT);
    end_phase(PHASE_BUSY_WAITING, 220);
    end_phase(PHASE_IDLE_WAITING, 20);
}

Test(wall_time, has_five_parts_that_add_up_in_both_reports)
{
    add_every_state();
    g_autoptr(Analysis) analysis = finish(analysis_create(SIDES_BOTH));
    EXPECT_PARTS(analysis, 200, 220, 350, 120, 110);
    g_autofree char *text = made_text(analysis, write_text);
    EXPECT_IN(text, "Where the wall time went:\n share seconds\n"
                    " 20% 0.200 host and GPU both working\n"
                    " 22% 0.220 host waiting for the GPU\n 0.220 [gpu] work\n"
                    " 35% 0.350 GPU idle while the host works\n 0.300 residual\n 0.050 read_input\n"
                    " 12% 0.120 neither working\n 0.100 host asleep, in I/O or without a CPU\n"
                    " 0.020 host in a blocking GPU call\n"
                    " 11% 0.110 start-up\n 0.110 loading, I/O and libraries before the first kernel\n\n");
    EXPECT_IN(text, " 0.100 10% 0.000 10 stream 7\n");
}

Test(wall_time, workers_make_the_host_busy_once_but_spinning_and_runtimes_do_not)
{
    ProfileId other = made_thread(10, 12, "other");
    add_samples(worker, "assist", 100, 0);
    add_samples(other, "assist", 100, 0);
    end_phase(PHASE_BUSY_WAITING, 300);
    add_samples(worker, "main;<OpenMP wait>", 100, 0);
    add_samples(other, "start_thread@libc.so.6;libcuda.so.1+0x10@libcuda.so.1", 100, 0);
    end_phase(PHASE_BUSY_WAITING, 100);
    add_samples(worker, "work", 100, SAMPLE_IN_CPU_KERNEL);
    add_samples(launcher, "main;cudaStreamQuery", 100, 0);
    end_phase(PHASE_BUSY, 100);
    g_autoptr(Analysis) analysis = finish(analysis_create(SIDES_BOTH));
    EXPECT_PARTS(analysis, 100, 400);
}

Test(wall_time, idle_time_goes_to_the_thread_that_launches_next_and_to_others_only_while_it_rests)
{
    add_samples(launcher, "main;prepare", 300, 0);
    add_samples(worker, "stand_by", 400, 0);
    end_phase(PHASE_IDLE, 400);
    g_autoptr(Analysis) analysis = finish(analysis_create(SIDES_BOTH));
    g_autofree char *text = made_text(analysis, write_text);
    EXPECT_IN(text, " 0.300 prepare\n 0.100 stand_by\n");
}

Test(wall_time, a_kernel_that_is_compiled_at_its_first_launch_is_start_up)
{
    add_samples(worker, "run@libpocl.so.2;optimise@libLLVM-15.so.1", 200, 0);
    end_phase(PHASE_IDLE_WAITING, 250);
    end_phase(PHASE_IDLE_WAITING, 50);
    add_samples(launcher, "main;compile@libLLVM-15.so.1", 100, 0);
    end_phase(PHASE_IDLE, 100);
    g_autoptr(Analysis) analysis = finish(analysis_create(SIDES_BOTH));
    EXPECT_PARTS(analysis, 0, 0, 100, 50, 250);
    cr_expect_eq(analysis->wall_time->in_empty_waits_ns, 50 * MS);
}

Test(wall_time, a_shortfall_of_samples_within_chance_is_no_sleep)
{
    for (int round = 0; round < 100; round++) {
        add_samples(launcher, "main;prepare", round % 10 ? 3 : 2, 0);
        end_phase(PHASE_IDLE, 3);
        end_phase(PHASE_BUSY_WAITING, 1);
    }
    g_autoptr(Analysis) analysis = finish(analysis_create(SIDES_BOTH));
    EXPECT_PARTS(analysis, 0, 100, 300);
}

Test(wall_time, joined_samples_are_not_trusted)
{
    profile_builder_add(made_builder(), TABLE_SAMPLE,
                        &(SampleRow){0, launcher, made_stack("main"), .time_ns = MS, .weight_ns = 900 * MS});
    end_phase(PHASE_BUSY, 100);
    end_phase(PHASE_IDLE, 900);
    g_autoptr(Analysis) analysis = finish(analysis_create(SIDES_BOTH));
    g_autofree char *text = made_text(analysis, write_text);
    EXPECT_PARTS(analysis, 100, 0, 900);
    EXPECT_IN(text, " <unsampled>\n");
    EXPECT_IN(text, "With no host samples to go by");
}

Test(wall_time, ranks_share_the_wall_time_of_their_job)
{
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    *profile_builder_run(made_builder()) = (RunRow){1, .command = "app", .rank = "0", .ranks = 2, .complete = 1};
    end_phase(PHASE_BUSY_WAITING, 600);
    made_add_to(analysis);
    begin_profile();
    *profile_builder_run(made_builder()) = (RunRow){1, .command = "app", .rank = "1", .ranks = 2, .complete = 1};
    end_phase(PHASE_IDLE, 300);
    finish(analysis);
    EXPECT_PARTS(analysis, 0, 400, 200);
    cr_expect_eq(((WallShare *)analysis->wall_time->waited_for->pdata[0])->ns, 400 * MS);
}

Test(wall_time, says_which_profiles_it_leaves_out_and_that_filters_do_not_apply)
{
    g_autoptr(Analysis) analysis = analysis_create(SIDES_BOTH);
    filter_add(analysis->filter, FILTER_FUNCTION, FILTER_KEEP, "--function=", "step");
    add_every_state();
    made_add_to(analysis);
    begin_profile();
    end_phase(PHASE_IDLE, 300);
    profile_builder_run(made_builder())->complete = false;
    g_autofree char *text = made_text(finish(analysis), write_text);
    EXPECT_IN(text, "went, in 1 of the 2 profiles (the whole run, with no filter):");
    EXPECT_IN(text, " 0.300 residual\n");
    EXPECT_IN(text, "left out: the recording did not finish.");
    cr_expect_eq(analysis->wall_time->wall_ns, 1000 * MS);
}

Test(wall_time, is_left_out_if_its_phases_do_not_add_up)
{
    end_phase(PHASE_IDLE, 300);
    profile_builder_run(made_builder())->end_ns++;
    g_autoptr(Analysis) analysis = finish(analysis_create(SIDES_BOTH));
    json_auto_t *json = made_json(analysis);
    cr_expect_null(json_object_get(json, "wall_time"));
}

Test(wall_time, warns_of_short_kernels_only_when_they_are_many_for_the_run)
{
    for (unsigned seconds = 1; seconds <= 100; seconds *= 100) {
        made_operations("main", TASK_KERNEL, "tiny", 100000, 300);
        end_phase(PHASE_IDLE, seconds * 1000);
        g_autoptr(Analysis) analysis = finish(analysis_create(SIDES_BOTH));
        g_autofree char *text = made_text(analysis, write_text);
        cr_expect_eq(strstr(text, "kernels ran for only 3.0 us") != NULL, seconds == 1, "%s", text);
        if (seconds == 1)
            begin_profile();
    }
}
