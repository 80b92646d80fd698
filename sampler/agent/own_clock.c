#include "sampler/agent/own_clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "sampler/agent/kernel_action.h"

/* The kernel rounds this up to a page. With no ring after that page, the event writes nothing. */
enum { MAPPED_BYTES = 1, LEAST_PENDING_SIGNALS = 2048 };

static long open_event(uint64_t period_ns, bool ends_at_exec)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period = period_ns,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1,
                                         .remove_on_exec = ends_at_exec,
                                         .use_clockid = 1,
                                         .clockid = CLOCK_MONOTONIC};
    return SYSCALL(perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

void *own_clock_open(uint64_t period_ns, uint32_t tid)
{
    /* In place of a signal that cannot be queued, the kernel sends SIGIO, which kills. */
    struct rlimit pending = {0};
    if (SYSCALL(getrlimit, RLIMIT_SIGPENDING, &pending) != 0 || pending.rlim_cur < LEAST_PENDING_SIGNALS)
        return NULL;
    long fd = open_event(period_ns, true);
    if (fd == -EINVAL) /* Before Linux 5.13. */
        fd = open_event(period_ns, false);
    if (fd < 0)
        return NULL;
    long page = SYSCALL(mmap, NULL, MAPPED_BYTES, PROT_READ, MAP_SHARED, fd);
    bool is_armed = page > 0 && SYSCALL(fcntl, fd, F_SETOWN_EX, (&(struct f_owner_ex){F_OWNER_TID, (pid_t)tid})) == 0 &&
                    SYSCALL(fcntl, fd, F_SETSIG, TICK_SIGNAL) == 0 && SYSCALL(fcntl, fd, F_SETFL, O_ASYNC) == 0;
    SYSCALL(close, fd);
    if (page > 0 && !is_armed)
        own_clock_close((void *)page);
    return is_armed ? (void *)page : NULL;
}

void own_clock_close(void *page)
{
    SYSCALL(munmap, page, MAPPED_BYTES);
}
