/* With UPDATE_GOLDEN set, the golden files are written anew. */
#include <criterion/criterion.h>

#include "base/text/display_text.h"
#include "profile/builder.h"
#include "tests/report/made_profile.h"

#define START "_start;__libc_start_main@libc.so.6;libc.so.6+0x271d0@libc.so.6;"
#define INTO_AGENT                                                                                                     \
    ";libcudart_static_1f;libcuda.so.1+0x10@libcuda.so.1;libcupti.so.13+0x10@libcupti.so.13;enter@libgpprof-cuda.so"

static void make_heat(void)
{
    RunRow *run = profile_builder_run(made_builder());
    run->end_ns = 2410000000;
    run->user_ns = 2200000000;
    run->system_ns = 100000000;
    profile_builder_add(made_builder(), TABLE_CALL_TOTAL,
                        &(CallTotalRow){0, 0, "cudaMemcpy", 1, 500, 1610000000, .max_ns = 0});
    made_samples(START "main;residual", 700, 0);
    made_samples(START "main;step", 10, 0);
    made_samples(START "main;step;cudaMemcpy;libcudart_static_1f;libcuda.so.1+0x20@libcuda.so.1", 1400,
                 SAMPLE_IN_GPU_WAIT);
    made_samples("<truncated>;a_function_with_a_name_that_is_far_too_long_for_a_narrow_terminal", 40, 0);
    made_operations(START "main;step;cudaMemcpy" INTO_AGENT, TASK_COPY, "memcpy DtoH", 500, 200);
    ProfileId stencil =
        made_operations(START "main;step;stencil<float>;__device_stub__Z7stencil;cudaLaunchKernel<char>" INTO_AGENT,
                        TASK_KERNEL, "stencil<float>", 500, 1420);
    made_stall(stencil, 41, "\tfloat c = in[i - w] + in[i + w];", "long_scoreboard", 58);
    made_stall(stencil, 43, "out[i] = c;", "long_scoreboard", 13);
    made_stall(stencil, 43, "out[i] = c;", "selected", 18);
    made_stall(stencil, 38, "int i = y * w + x;", "a_new_reason", 11);
    made_yield(made_builder(), 1);
}

static void write_narrow(const Analysis *analysis, FILE *out)
{
    write_short_text(analysis, 80, out);
}

Test(report, formats_match_their_golden_files)
{
    static const struct {
        const char *file;
        Sides sides;
        void (*write)(const Analysis *, FILE *);
    } cases[] = {{"short.txt", SIDES_BOTH, write_narrow},
                 {"full.txt", SIDES_BOTH, write_text},
                 {"full.json", SIDES_BOTH, write_json},
                 {"host.folded", SIDES_HOST, write_folded}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_build_filename(GOLDEN_FOLDER, cases[i].file, NULL);
        g_autofree char *golden = NULL;
        make_heat();
        char *text = made_report(cases[i].sides, cases[i].write);
        if (g_getenv("UPDATE_GOLDEN"))
            g_file_set_contents(path, text, -1, NULL);
        cr_assert(g_file_get_contents(path, &golden, NULL, NULL));
        cr_expect_str_eq(text, golden);
        free(text);
    }
}

static void expect_folded(const char *stack, const char *expected)
{
    char *text = made_report(SIDES_BOTH, write_folded);
    g_autofree char *line = g_strconcat(expected, " 1000\n", NULL);
    cr_expect_str_eq(text, line, "%s gave %s", stack, text);
    free(text);
}

Test(report, host_samples_fold_into_the_programs_calls)
{
    static const char *const cases[][2] = {
        {"app+0x10;__libc_start_main@libc.so.6;exit@libc.so.6;handler", "exit;handler"},
        {"clone3@libc.so.6;start_thread@libc.so.6;worker;<kernel>", "worker;<kernel>"},
        {"_start", "_start"},
        {"main;cudaMalloc;libcudart_static_1;ioctl@libc.so.6;<kernel>", "main;cudaMalloc;<kernel>"},
        {"main;cudaCheck;cudaMalloc@libcudart.so.13;malloc@libc.so.6", "main;cudaCheck;cudaMalloc"},
        {"main;__device_stub_k;__cudaLaunchKernel" INTO_AGENT, "main;cudaLaunchKernel;<GPU profiling>"},
        {"main;cublasSgemm_v2@libcublas.so.13;libcublasLt.so.13+0x1@libcublasLt.so.13", "main;cublasSgemm_v2"},
        {"start_thread@libc.so.6;libcuda.so.1+0x1@libcuda.so.1;poll@libc.so.6", "<CUDA runtime>"},
        {"start_thread@libc.so.6;libcuda.so.1+0x1@libcuda.so.1;callback;sin@libm.so.6", "<CUDA runtime>;callback;sin"},
        {"start_thread@libc.so.6;run_timer@libgpprof-cuda.so;libcuda.so.1+0x1@libcuda.so.1", "<GPU profiling>"},
        {"main;current;cudaHelper", "main;current;cudaHelper"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        made_samples(cases[i][0], 1, 0);
        expect_folded(cases[i][0], cases[i][1]);
    }
}

Test(report, kernels_hang_under_the_programs_own_function)
{
    static const char *const cases[][2] = {
        {"main;cudaRun;k;__device_stub_k;cudaLaunchKernel" INTO_AGENT, "main;cudaRun;[gpu] k"},
        {"main;k;helper;cuLaunchKernel@libcuda.so.1" INTO_AGENT, "main;k;helper;[gpu] k"},
        {"main;cudnnForward@libcudnn.so.9;inner@libcudnn_ops.so.9;cuLaunchKernel@libcuda.so.1",
         "main;cudnnForward;[gpu] k"},
        {"", "<unknown caller>;[gpu] k"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        made_operations(cases[i][0], TASK_KERNEL, "k", 1, 1);
        expect_folded(cases[i][0], cases[i][1]);
    }
}

Test(report, call_graph_is_aligned_for_a_wide_figure_in_a_late_entry)
{
    for (int i = 0; i < 4; i++)
        made_sample("a;b;c;d;e;long_run", 4000000, 0);
    char *text = made_report(SIDES_BOTH, write_text);
    EXPECT_IN(text, "\nindex  % time     self  children  name\n");
    EXPECT_IN(text, "\n[1]     100.0     0.00  16000.00  ");
    EXPECT_IN(text, " 100.0 16000.00      0.00  long_run [");
    free(text);
}

Test(report, namesakes_in_two_modules_stay_apart)
{
    made_samples("init@liba.so;init@libb.so", 1, 0);
    expect_folded("namesakes", "init (liba.so);init (libb.so)");
}

Test(display_text, escapes_what_is_not_text_and_cuts_between_characters)
{
    g_autofree char *shown = display_text("a\tb\033[0m\xc2\x9b \xff\xc3\xa9\xc3");
    cr_expect_str_eq(shown, "a b\\x1b[0m\\xc2\\x9b \\xff\xc3\xa9\\xc3");
    g_autofree char *cut = display_text_cut("ééééééééééééééééééééééééé::end", 20);
    cr_expect_str_eq(cut, "éééééééééééé...::end");
}
