#include <criterion/criterion.h>

#include "profile/builder.h"
#include "report/passes/openmp.h"
#include "tests/report/made_profile.h"

#define SECOND UINT64_C(1000000000)

static RunRow *run(void)
{
    return profile_builder_run(made_builder());
}

static char *text_report(void)
{
    return made_report(SIDES_BOTH, write_text);
}

static void make_blocked(void)
{
    run()->blocked_sampled = 1;
    run()->end_ns = 2 * SECOND;
    run()->user_ns = SECOND / 2;
    made_samples("main;work", 400, 0);
    made_samples("main;load;fread@libc.so.6;read@libc.so.6;<blocked in read>", 750, SAMPLE_BLOCKED);
    made_samples("main;read@libc.so.6;<blocked in read>", 250, SAMPLE_BLOCKED);
    made_samples("main;cudaMalloc@libcudart.so.13;ioctl@libc.so.6;<blocked in ioctl>", 100, SAMPLE_BLOCKED);
    made_samples("<blocked>", 100, SAMPLE_BLOCKED);
    made_samples("main;step;cudaDeviceSynchronize@libcudart.so.13;poll@libc.so.6;<blocked in poll>", 300,
                 SAMPLE_BLOCKED | SAMPLE_IN_GPU_WAIT);
}

Test(summary, blocked_time_is_no_cpu_time)
{
    make_blocked();
    g_autofree char *text = text_report();
    EXPECT_IN(text, "host  0.50 s CPU (400 samples at 1000 Hz, 100% whole stacks)\n"
                    "        1.50 s blocked, summed over threads, 0.30 s of it waiting for the GPU\n");
    EXPECT_IN(text, "0.10     0.10  <unsampled>\n");
    EXPECT_IN(text, "    83%     1.00  read                load (75%)\n");
    EXPECT_IN(text, "     8%     0.10  ioctl               cudaMalloc (100%)\n");
    EXPECT_IN(text, "     8%     0.10  (none known)\n");
    EXPECT_NOT_IN(text, "poll");
    EXPECT_NOT_IN(text, "--wall");
}

Test(summary, blocked_gpu_wait_shows_on_the_host_side_only)
{
    make_blocked();
    g_autofree char *text = made_report(SIDES_HOST, write_folded);
    EXPECT_IN(text, "main;step;<GPU wait>;<blocked in poll> 300000\n");
    EXPECT_IN(text, "main;cudaMalloc;<blocked in ioctl> 100000\n");
}

Test(summary, calls_that_block_at_any_depth_of_the_toolchain_have_one_caller)
{
    made_sample("main;load;std::a;std::b;std::c;<blocked in read>", 100, SAMPLE_BLOCKED);
    made_sample("main;load;std::a;std::b;<blocked in read>", 100, SAMPLE_BLOCKED);
    made_sample("main;load;std::a;std::d;<blocked in read>", 100, SAMPLE_BLOCKED);
    made_sample("main;load;std::a;parse;std::b;<blocked in read>", 100, SAMPLE_BLOCKED);
    profile_builder_run(made_builder())->blocked_sampled = true;
    g_autofree char *text = text_report();
    EXPECT_IN(text, "load (75%)\n");
}

Test(summary, long_blocked_rows_are_many_samples)
{
    for (int i = 0; i < 20; i++)
        made_sample("main;<blocked in read>", 100, SAMPLE_BLOCKED);
    g_autofree char *text = text_report();
    EXPECT_IN(text, "at most 4.9 points");
    EXPECT_NOT_IN(text, "too few");
}

Test(summary, idle_run_suggests_wall_unless_a_gpu_was_busy)
{
    for (int gpu_ms = 0; gpu_ms <= 800; gpu_ms += 800) {
        run()->end_ns = SECOND;
        made_samples("main", 100, 0);
        made_operations("main", TASK_KERNEL, "k", 1, gpu_ms);
        g_autofree char *text = text_report();
        if (gpu_ms)
            EXPECT_NOT_IN(text, "--wall");
        else
            EXPECT_IN(text, "for at least 90% of the wall time");
    }
}

Test(summary, attached_run_has_no_exit_status)
{
    run()->left_running = 1;
    g_autofree char *text = text_report();
    EXPECT_IN(text, "./app: exit status unknown, wall");
    run()->left_running = 1;
    g_autofree char *json = made_report(SIDES_BOTH, write_json);
    EXPECT_IN(json, "\"exit_status\": null");
}

Test(summary, unequal_weights_count_by_weight)
{
    run()->sampler = SAMPLER_PTRACE;
    run()->user_ns = 2 * SECOND;
    made_samples("main", 600, 0);
    made_sample("<truncated>;f", 400, 0);
    g_autofree char *text = text_report();
    EXPECT_IN(text, "(601 samples at 601 Hz on average, by ptrace, 60% whole stacks, 1 cut)");
    /* 0.98 * sqrt(600 * 1^2 + 400^2) / 1000, and the half that is unsampled. */
    EXPECT_IN(text, "at most 89.3 points");
    EXPECT_IN(text, "ptrace misses threads");
    EXPECT_IN(text, "too few samples");
    EXPECT_NOT_IN(text, "-F");
}

Test(summary, estimated_stacks_are_counted)
{
    made_samples("main", 200, 0);
    made_samples("main", 200, SAMPLE_ESTIMATED);
    g_autofree char *text = text_report();
    EXPECT_IN(text, "50% estimated");
}

Test(summary, parallelism_leaves_out_spinning_and_helper_threads)
{
    run()->end_ns = SECOND;
    made_thread(7, 7, "app");
    made_samples("main;work", 1000, 0);
    made_thread(7, 8, "app");
    made_samples("main;work", 500, 0);
    made_samples("main;work;<OpenMP wait>", 500, 0);
    made_thread(7, 9, "cuda-EvtHandlr");
    made_samples("libcuda.so.1+0x1@libcuda.so.1", 1, 0);
    g_autofree char *text = text_report();
    EXPECT_IN(text, "2 threads share the time; the busiest has 50%");
    EXPECT_IN(text, "parallelism 1.50 of 2 threads, not counting 0.50 s of spinning\n");
}
