/* Wrappers that stop the agent where it would be what takes a program past a limit on its memory or signals. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "sampler/agent/lifetime.h"
#include "sampler/agent/own_clock.h"

WRAPS(mlockall);
EXPORTED int mlockall(int flags)
{
    int given_errno = errno, result = NEXT(mlockall)(flags);
    if (result == 0 || errno != ENOMEM || !LOAD(agent.is_on))
        return result;
    agent_make_room();
    errno = given_errno;
    return NEXT(mlockall)(flags);
}

/* A clock's number of ticks suits the limit that it was opened under. */
static void before_limit(int resource, const void *wanted)
{
    struct rlimit limit = {0};
    if (resource != RLIMIT_SIGPENDING || !agent.preload.is_for_python || !agent_enter_own_process())
        return;
    SYSCALL(getrlimit, RLIMIT_SIGPENDING, &limit);
    bool lowers =
        bare_is_readable((uintptr_t)wanted) &&
        own_clock_most_ticks(((const struct rlimit *)wanted)->rlim_cur) < own_clock_most_ticks(limit.rlim_cur);
    agent_leave();
    if (lowers)
        agent_stop(CAUSE_NO_TIMER);
}

static int after_limit(int result, int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (result == 0 && resource == RLIMIT_AS && agent_enter_own_process()) {
        SYSCALL(getrlimit, RLIMIT_AS, &limit);
        agent_leave();
    }
    if (agent.preload.area_bytes > limit.rlim_cur / SAMPLE_AREA_LIMIT_DIVISOR)
        agent_make_room();
    return result;
}

#define SETS_LIMIT(name, parameters, ...)                                                                              \
    WRAPS(name);                                                                                                       \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        before_limit(resource, limit);                                                                                 \
        return after_limit(NEXT(name)(__VA_ARGS__), resource);                                                         \
    }

// clang-format off
SETS_LIMIT(setrlimit, (__rlimit_resource_t resource, const struct rlimit *limit), resource, limit)
SETS_LIMIT(setrlimit64, (__rlimit_resource_t resource, const struct rlimit64 *limit), resource, limit)
SETS_LIMIT(prlimit, (pid_t pid, __rlimit_resource_t resource, const struct rlimit *limit, struct rlimit *old),
           pid, resource, limit, old)
SETS_LIMIT(prlimit64, (pid_t pid, __rlimit_resource_t resource, const struct rlimit64 *limit, struct rlimit64 *old),
           pid, resource, limit, old)
