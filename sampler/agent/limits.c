/* Wrappers that stop the agent where the sample area would be what takes a program past a limit on its memory. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "sampler/agent/lifetime.h"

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
        return after_limit(NEXT(name)(__VA_ARGS__), resource);                                                         \
    }

// clang-format off
SETS_LIMIT(setrlimit, (__rlimit_resource_t resource, const struct rlimit *limit), resource, limit)
SETS_LIMIT(setrlimit64, (__rlimit_resource_t resource, const struct rlimit64 *limit), resource, limit)
SETS_LIMIT(prlimit, (pid_t pid, __rlimit_resource_t resource, const struct rlimit *limit, struct rlimit *old),
           pid, resource, limit, old)
SETS_LIMIT(prlimit64, (pid_t pid, __rlimit_resource_t resource, const struct rlimit64 *limit, struct rlimit64 *old),
           pid, resource, limit, old)
