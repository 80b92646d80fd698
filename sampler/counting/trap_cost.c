#include "sampler/counting/trap_cost.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "sampler/counting/breakpoint.h"

enum { CALLS = 200, TICK_NS = 100003, LEAST_TICKS = 20, MOST_TICKS = 2000, TICK_PAGES = 4 };

static void do_nothing(void)
{
    __asm__ volatile("");
}

/* Returns the CPU time that the calls took. */
static uint64_t make_calls(int calls)
{
    void (*volatile trial)(void) = do_nothing;
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < calls; i++)
        trial();
    return clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

static bool start_trial(Breakpoint *breakpoint, const HitRings *rings)
{
    if (!breakpoint_open_on_self(breakpoint, (uintptr_t)do_nothing, rings))
        return false;
    breakpoint_enable(breakpoint, true);
    make_calls(1);
    return true;
}

uint64_t trap_cost_ns(const HitRings *rings)
{
    Breakpoint breakpoint;
    if (!start_trial(&breakpoint, rings))
        return 0;
    uint64_t cost_ns = make_calls(CALLS) / CALLS;
    bool works = breakpoint_count(&breakpoint) == CALLS + 1;
    breakpoint_close(&breakpoint);
    errno = EOPNOTSUPP;
    return works ? MAX(cost_ns, 1) : 0;
}

/* -1 if the ring has any record but samples, as when the kernel has throttled the clock. */
static int count_ticks(const struct perf_event_mmap_page *ring)
{
    const struct perf_event_header *records = (const void *)((const char *)ring + ring->data_offset);
    uint64_t count = MIN(__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), ring->data_size) / sizeof *records;
    for (uint64_t i = 0; i < count; i++)
        if (records[i].type != PERF_RECORD_SAMPLE)
            return -1;
    return (int)count;
}

static double watch_calls(int clock_fd, const struct perf_event_mmap_page *ring, uint64_t trial_ns)
{
    uint64_t spent_ns = 0;
    ioctl(clock_fd, PERF_EVENT_IOC_ENABLE, 0);
    while (spent_ns < CLAMP(trial_ns, (uint64_t)LEAST_TICKS * TICK_NS, (uint64_t)MOST_TICKS * TICK_NS))
        spent_ns += make_calls(CALLS);
    ioctl(clock_fd, PERF_EVENT_IOC_DISABLE, 0);
    int ticks = count_ticks(ring);
    return ticks > 0 ? MAX(1 - (double)ticks * TICK_NS / spent_ns, 0) : -1;
}

double trap_cost_kernel_share(const HitRings *rings, uint64_t trial_ns)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period = TICK_NS,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    int clock_fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (clock_fd < 0)
        return -1;
    size_t ring_bytes = (size_t)(1 + TICK_PAGES) * getpagesize();
    void *ring = mmap(NULL, ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, clock_fd, 0);
    double share = -1;
    Breakpoint breakpoint;
    if (ring != MAP_FAILED && start_trial(&breakpoint, rings)) {
        share = watch_calls(clock_fd, ring, trial_ns);
        breakpoint_close(&breakpoint);
    }
    if (ring != MAP_FAILED)
        munmap(ring, ring_bytes);
    close(clock_fd);
    return share;
}
