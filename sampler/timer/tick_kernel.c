#include "sampler/timer/tick_kernel.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/system/clock.h"
#include "base/system/runtime_paths.h"

/* The first release to set CONFIG_POSIX_CPU_TIMERS_TASK_WORK, which is no choice of the kernel's builder. */
#ifdef __aarch64__
#define FIRST_SPARING_RELEASE "5.16"
#else
#define FIRST_SPARING_RELEASE "5.9"
#endif

enum { SHORTEST_TICK_NS = 500000, GVISOR_TICK_NS = 10000000 };

bool tick_kernel_has_exact_clocks(void)
{
    uint64_t first_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), second_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return first_ns % SHORTEST_TICK_NS || second_ns % SHORTEST_TICK_NS;
}

bool tick_kernel_spares_calls(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, FIRST_SPARING_RELEASE) >= 0 &&
           tick_kernel_has_exact_clocks();
}

uint64_t tick_kernel_period_ns(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec < SHORTEST_TICK_NS ? GVISOR_TICK_NS : tick.tv_nsec;
}

const char *tick_kernel_agent_name(void)
{
    return tick_kernel_spares_calls() ? HOST_AGENT_PREFIX ".so" : HOST_AGENT_PREFIX "-guarded.so";
}
