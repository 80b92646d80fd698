#include "sampler/ptrace/aarch64/interruption.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system/proc_files.h"
#include "base/system/process_memory.h"

/* Enough for the longest SVE vectors. */
enum { MAX_SIGNAL_FRAME_BYTES = 16 << 10, SMALLEST_PAGE_BYTES = 4096 };
enum { EPOLL_PWAIT2 = 441 };

bool interruption_is_possible(const SystemCall *call)
{
    if (call->result <= 0)
        return call->result == -EINTR;
    switch (call->number) {
    case SYS_getrandom:
        return (uint64_t)call->result < call->arguments[1];
    case SYS_read:
    case SYS_pread64:
    case SYS_write:
    case SYS_sendto:
    case SYS_recvfrom:
        return (uint64_t)call->result < call->arguments[2];
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_writev:
    case SYS_sendmsg:
    case SYS_recvmsg:
        return true;
    default:
        return false;
    }
}

bool interruption_left_signal_frame(pid_t tid, uint64_t sp, const void *registers, size_t size)
{
    uint8_t below[MAX_SIGNAL_FRAME_BYTES];
    /* The stack may end sooner. */
    for (uint64_t start = sp - sizeof below; start < sp; start += SMALLEST_PAGE_BYTES - start % SMALLEST_PAGE_BYTES) {
        ssize_t copied = process_memory_peek(tid, start, below, sp - start);
        if (copied >= 0)
            return memmem(below, copied, registers, size);
        if (errno != EFAULT)
            return true;
    }
    return false;
}

static bool descriptor_is(pid_t tid, uint64_t number, const char *pattern)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", tid, (int)number);
    g_autofree char *target = g_file_read_link(path, NULL);
    return target && g_pattern_match_simple(pattern, target);
}

/* The calls in signal(7) that fail with EINTR though no handler has run, with a first argument that fits. */
static bool fails_without_handler(pid_t tid, const SystemCall *call)
{
    switch (call->number) {
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_io_getevents:
        return true;
    case SYS_epoll_pwait:
    case EPOLL_PWAIT2:
        return descriptor_is(tid, call->arguments[0], "*[eventpoll]");
    case SYS_io_uring_enter:
        return descriptor_is(tid, call->arguments[0], "*[io_uring]");
    case SYS_ioctl:
        return descriptor_is(tid, call->arguments[0], "/dev/nv*") ||
               descriptor_is(tid, call->arguments[0], "/dev/dri/*");
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
        return descriptor_is(tid, call->arguments[0], "socket:*");
    default:
        return false;
    }
}

bool interruption_was_by_stop(pid_t tid, const SystemCall *call)
{
    siginfo_t stop;
    g_autoptr(GString) status = proc_read(tid, tid, "status");
    if (!status || ptrace(PTRACE_GETSIGINFO, tid, NULL, &stop) != 0)
        return false;
    uint64_t caught = proc_field(status, "SigCgt", 16);
    uint64_t on_its_way = stop.si_code >> 8 == PTRACE_EVENT_STOP ? 0 : proc_signal_bit(stop.si_signo);
    /* A handler on an alternate stack leaves its frame out of sight. */
    return !((proc_deliverable_signals(status) | on_its_way) & caught) && (!caught || fails_without_handler(tid, call));
}
