#include "sampler/counting/breakpoint.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system/proc_files.h"
#include "sampler/perf/descriptors.h"
#include "sampler/unwind/processor.h"

/* Noting callers takes a descriptor for each thread and CPU. */
enum { MAX_EVENTS_FOR_CALLERS = 2048, MAX_ATTEMPTS = 20, THREAD_START_US = 1000 };

/* False with errno set. */
static bool add_event(Breakpoint *breakpoint, uint32_t tid, int cpu, uint64_t address, const HitRings *rings)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_BREAKPOINT,
        .bp_type = HW_BREAKPOINT_X,
        .bp_addr = address,
        .bp_len = BREAKPOINT_BYTES,
        .disabled = 1,
        .inherit = 1,
        .remove_on_exec = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    if (rings)
        hit_rings_prepare(&attributes);
    int fd = syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return errno == ESRCH || (errno == ENODEV && rings); /* The thread has gone, or the CPU is offline. */
    g_array_append_val(breakpoint->fds, fd);
    uint64_t id;
    if (!rings)
        return true;
    if (!hit_rings_connect(rings, fd, cpu) || ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
        return false;
    g_array_append_val(breakpoint->ids, id);
    return true;
}

/* The kernel lets a thread trade events with a child that has inherited all of them. The child's exec would then leave
 * its own breakpoints taken, so the thread gets one event that is not inherited. */
static void add_anchor(Breakpoint *breakpoint, uint32_t tid)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    int fd = syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0)
        g_array_append_val(breakpoint->fds, fd);
}

static bool open_events(Breakpoint *breakpoint, const GArray *tids, uint64_t address, const HitRings *rings)
{
    *breakpoint = (Breakpoint){g_array_new(FALSE, FALSE, sizeof(int)), g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    bool opened = true;
    for (guint i = 0; i < tids->len && opened; i++) {
        add_anchor(breakpoint, g_array_index(tids, uint32_t, i));
        for (int cpu = rings ? 0 : -1; cpu < (rings ? hit_rings_cpus(rings) : 0) && opened; cpu++)
            opened = add_event(breakpoint, g_array_index(tids, uint32_t, i), cpu, address, rings);
    }
    int reason = errno;
    if (!opened)
        breakpoint_close(breakpoint);
    errno = reason;
    return opened;
}

bool breakpoint_open(Breakpoint *breakpoint, uint32_t pid, uint64_t address, const HitRings *rings)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        g_autoptr(GArray) tids = proc_id_list();
        g_autoptr(GArray) after = proc_id_list();
        if (!proc_list_threads(pid, tids) && errno == EMFILE)
            return false;
        bool notes_callers = rings && tids->len * hit_rings_cpus(rings) <= MAX_EVENTS_FOR_CALLERS;
        if (!open_events(breakpoint, tids, address, notes_callers ? rings : NULL) &&
            !(notes_callers && errno == EMFILE && open_events(breakpoint, tids, address, NULL)))
            return false;
        /* A thread that started meanwhile may have all of the events, some or none. */
        if (tids->len > 1)
            g_usleep(THREAD_START_US);
        proc_list_threads(pid, after);
        if (!proc_ids_have_newcomers(after, tids))
            return true;
        breakpoint_close(breakpoint);
    }
    errno = EAGAIN;
    return false;
}

bool breakpoint_open_on_self(Breakpoint *breakpoint, uint64_t address, const HitRings *rings)
{
    g_autoptr(GArray) self = proc_id_list();
    g_array_append_val(self, (uint32_t){gettid()});
    return open_events(breakpoint, self, address, rings);
}

void breakpoint_close(Breakpoint *breakpoint)
{
    for (guint i = 0; breakpoint->fds && i < breakpoint->fds->len; i++)
        close(g_array_index(breakpoint->fds, int, i));
    g_clear_pointer(&breakpoint->fds, g_array_unref);
    g_clear_pointer(&breakpoint->ids, g_array_unref);
}

void breakpoint_enable(const Breakpoint *breakpoint, bool enabled)
{
    perf_descriptors_enable(breakpoint->fds, enabled);
}

uint64_t breakpoint_count(const Breakpoint *breakpoint)
{
    return perf_descriptors_count(breakpoint->fds);
}

bool breakpoint_is_spent(const Breakpoint *breakpoint)
{
    /* An event with no ring always says that it has hung up. */
    bool spent = breakpoint->ids->len > 0;
    for (guint i = 0; i < breakpoint->fds->len && spent; i++) {
        struct pollfd event = {.fd = g_array_index(breakpoint->fds, int, i)};
        spent = poll(&event, 1, 0) == 1 && (event.revents & POLLHUP);
    }
    return spent;
}
