#include "sampler/process/ptrace_permission.h"

#include <criterion/criterion.h>

static bool names(PtraceObstacles obstacles, const char *words)
{
    obstacles.reason = EPERM;
    g_autofree char *text = ptrace_describe_obstacles(obstacles);
    return strstr(text, words);
}

Test(ptrace_permission, yama_is_named_only_when_it_is_the_obstacle)
{
    PtraceObstacles own = {.is_same_user = true, .is_dumpable = true, .yama_scope = 1};
    cr_expect(names(own, "kernel.yama.ptrace_scope to 0"));
    own.is_descendant = true;
    cr_expect_not(names(own, "Yama"));
    own.yama_scope = 2;
    cr_expect(names(own, "kernel.yama.ptrace_scope to 1"));
    own.has_capability = true;
    cr_expect_not(names(own, "Yama"));
    own.yama_scope = 3;
    cr_expect(names(own, "restart"));
    cr_expect(names((PtraceObstacles){.yama_scope = 1}, "another user's"));
    cr_expect(names((PtraceObstacles){.yama_scope = 1, .call_is_filtered = true}, "seccomp"));
}
