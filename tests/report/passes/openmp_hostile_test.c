#include <criterion/criterion.h>

#include "profile/builder.h"
#include "report/passes/openmp.h"
#include "tests/report/made_profile.h"
#include "tests/report/passes/openmp_frames.h"

static Profile *joined;

static void add_sample(ProfileId thread, ProfileId stack, uint64_t time_ns, uint64_t weight_ns, unsigned flags)
{
    profile_builder_add(made_builder(), TABLE_SAMPLE,
                        &(SampleRow){0, thread, stack, flags, .time_ns = time_ns, .weight_ns = weight_ns});
}

static void join(void)
{
    joined = profile_builder_take_batch(made_builder());
    openmp_fold(joined);
}

static void forget(void)
{
    profile_destroy(joined);
}

TestSuite(openmp_hostile, .fini = forget, .timeout = 60);

static char *random_frames(GRand *random)
{
    static const char *const roots[] = {"main", GOMP_WORKER, KMP_WORKER, "<truncated>", GOMP_OPEN, GOMP_JOINED};
    static const char *const parts[] = {
        "f",        "g",        "app+0x10",       GOMP_OPEN,       GOMP_END,       GOMP_BARRIER,         KMP_OPEN,
        "<kernel>", "gomp_end", "free@libc.so.6", "omp_get_wtime", GOMP_RUN_TASKS, "<blocked in futex>", GOMP_JOINED,
        KMP_JOINED, AGENT,      "<OpenMP worker>"};
    GString *frames = g_string_new(roots[g_rand_int_range(random, 0, G_N_ELEMENTS(roots))]);
    for (int depth = g_rand_int_range(random, 0, 14); depth > 0; depth--)
        g_string_append_printf(frames, ";%s", parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))]);
    return g_string_free(frames, FALSE);
}

Test(openmp_hostile, any_stacks_lose_the_runtimes_frames)
{
    static const uint64_t extremes[] = {0, 1, 1000, 1000000, INT64_MAX / 100000};
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    for (unsigned tid = 1; tid <= 5; tid++)
        made_thread(1, tid, "app");
    for (int i = 0; i < 5000; i++) {
        g_autofree char *frames = random_frames(random);
        add_sample(g_rand_int_range(random, 1, 6), made_stack(frames), i % 99 ? g_rand_int(random) : INT64_MAX,
                   extremes[g_rand_int_range(random, 0, G_N_ELEMENTS(extremes))], g_rand_int_range(random, 0, 8));
    }
    join();
    PROFILE_FOR_EACH (SampleRow, sample, joined, TABLE_SAMPLE) {
        cr_assert_neq(sample->stack, 0);
        for (ProfileId id = sample->stack; id;) {
            const StackRow *stack = profile_row(joined, TABLE_STACK, id);
            const FrameRow *frame = profile_row(joined, TABLE_FRAME, stack->frame);
            const ModuleRow *module = profile_row(joined, TABLE_MODULE, frame->module);
            if (stack->caller >= id || strstr(module->name, "omp.so"))
                cr_assert_fail("stack %u, in %s", id, module->name);
            id = stack->caller;
        }
    }
}
