#include <criterion/criterion.h>

#include "profile/builder.h"
#include "tests/report/made_profile.h"

#define THREAD "clone3@libc.so.6;start_thread@libc.so.6;"
#define LAYER "@libgpprof-opencl.so"
#define LAUNCH ";gpprof_clEnqueueTask" LAYER ";commands_begin" LAYER
#define POCL "libpocl.so.2+0x10@libpocl.so.2"

static void made_call(const char *name)
{
    profile_builder_add(made_builder(), TABLE_CALL_TOTAL, &(CallTotalRow){.name = name, .count = 1});
}

static void expect_line(const char *stack, const char *expected)
{
    char *text = made_report(SIDES_BOTH, write_folded);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *line = g_strconcat(expected, " 1000", NULL);
    cr_expect(g_strv_contains((const char *const *)lines, line), "%s gave %s", stack, text);
    free(text);
}

Test(opencl, samples_fold_into_the_programs_calls)
{
    static const char *const cases[][2] = {
        {"main;gpprof_clBuildProgram" LAYER ";" POCL ";parse@libclang-cpp.so.15;<kernel>",
         "main;clBuildProgram;<kernel>"},
        {"main;gpprof_clBuildProgram" LAYER ";inside@libunheard-of.so", "main;clBuildProgram"},
        {"main;clGetPlatformIDs@libOpenCL.so.1;dlopen@libc.so.6;init@libhwloc.so", "main;clGetPlatformIDs"},
        {"main" LAUNCH ";" POCL, "main;clEnqueueTask;<GPU profiling>"},
        {"main;cl::CommandQueue::finish;gpprof_clFinish" LAYER, "main;clFinish"},
        {"main;cl::Buffer::Buffer;malloc@libc.so.6", "main;cl::Buffer::Buffer;malloc"},
        {"main;clFinish;a_static_loader", "main;clFinish"},
        {"main;clampValue;clSetUp", "main;clampValue;clSetUp"},
        {THREAD POCL ";topology@libhwloc.so", "<OpenCL runtime>"},
        {THREAD POCL ";emit@libLLVM-15.so.1", "<OpenCL compiler>"},
        {THREAD POCL ";callback;sin@libm.so.6", "<OpenCL runtime>;callback;sin"},
        {"main;gpprof_clBuildProgram" LAYER ";" POCL ";built;gpprof_clFinish" LAYER,
         "main;clBuildProgram;built;clFinish"},
        {THREAD "run_timer" LAYER ";" POCL, "<GPU profiling>"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        made_call("clFinish");
        made_operations("main" LAUNCH, TASK_KERNEL, "k", 1, 1);
        made_samples(cases[i][0], 1, 0);
        expect_line(cases[i][0], cases[i][1]);
    }
}

Test(opencl, kernels_hang_under_the_programs_own_function)
{
    static const char *const cases[][2] = {
        {"main;step;cl::KernelFunctor<int>::operator();cl::CommandQueue::enqueueTask" LAUNCH, "main;step;[gpu] k"},
        {"main;k" LAUNCH, "main;k;[gpu] k"},
        {THREAD POCL ";callback" LAUNCH, "<OpenCL runtime>;callback;[gpu] k"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        made_operations(cases[i][0], TASK_KERNEL, "k", 1, 1);
        expect_line(cases[i][0], cases[i][1]);
    }
}

Test(opencl, a_shared_library_is_named_by_the_calls_that_were_made)
{
    static const char *const cases[][3] = {
        {"clFinish", THREAD "poll@libcuda.so.1", "<OpenCL runtime>"},
        {"cudaMemcpy", THREAD "poll@libcuda.so.1", "<CUDA runtime>"},
        {"cudaMemcpy", THREAD "poll@libnvidia-opencl.so.1", "<OpenCL runtime>"},
        {"clFinish", THREAD "draw@libmali.so", "<OpenCL runtime>"},
        {NULL, THREAD "draw@libmali.so", "draw"},
        {NULL, "main;draw@libnvidia-glcore.so", "main;draw"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (cases[i][0])
            made_call(cases[i][0]);
        made_samples(cases[i][1], 1, 0);
        expect_line(cases[i][1], cases[i][2]);
    }
}
