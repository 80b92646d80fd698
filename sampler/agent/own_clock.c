#include "sampler/agent/own_clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "sampler/agent/kernel_action.h"

/* The kernel rounds this up to a page. With no ring after that page, the event writes nothing. */
enum { MAPPED_BYTES = 1 };
enum { CLOCKS_IN_LIMIT = 64, LEAST_TICKS = 32, MOST_TICKS = 1 << 14 };

static long open_event(uint64_t period_ns, bool ends_at_exec)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period = period_ns,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1,
                                         .remove_on_exec = ends_at_exec,
                                         .use_clockid = 1,
                                         .clockid = CLOCK_MONOTONIC};
    return SYSCALL(perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

uint32_t own_clock_most_ticks(uint64_t pending_limit)
{
    uint64_t share = pending_limit / CLOCKS_IN_LIMIT;
    return share < LEAST_TICKS ? 0 : share < MOST_TICKS ? share : MOST_TICKS;
}

void own_clock_open(OwnClock *clock, uint64_t period_ns, bool ticks_once)
{
    struct rlimit pending = {0};
    SYSCALL(getrlimit, RLIMIT_SIGPENDING, &pending);
    uint32_t most_ticks = own_clock_most_ticks(pending.rlim_cur);
    long fd = most_ticks ? open_event(period_ns, true) : -EAGAIN;
    if (fd == -EINVAL) /* Before Linux 5.13. */
        fd = open_event(period_ns, false);
    if (fd < 0)
        return;
    long page = SYSCALL(mmap, NULL, MAPPED_BYTES, PROT_READ, MAP_SHARED, fd);
    /* The first tick may come before this function ends. Half of the ticks are spare, since a tracer may drop some. */
    clock->ticks_left = ticks_once ? 1 : most_ticks / 2;
    STORE(clock->page, page > 0 ? (void *)page : NULL);
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)SYSCALL(gettid, 0)};
    if (page <= 0 || SYSCALL(fcntl, fd, F_SETOWN_EX, &owner) != 0 || SYSCALL(fcntl, fd, F_SETSIG, TICK_SIGNAL) != 0 ||
        SYSCALL(fcntl, fd, F_SETFL, O_ASYNC) != 0 ||
        SYSCALL(ioctl, fd, PERF_EVENT_IOC_REFRESH, ticks_once ? 1 : most_ticks) != 0)
        own_clock_close(clock);
    SYSCALL(close, fd);
}

bool own_clock_close(OwnClock *clock)
{
    void *page = SWAP(clock->page, NULL);
    if (page)
        SYSCALL(munmap, page, MAPPED_BYTES);
    return page;
}
