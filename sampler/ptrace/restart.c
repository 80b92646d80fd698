#include "sampler/ptrace/restart.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "sampler/ptrace/32_bit.h"

enum { MEMORY_DEVICES = 1, ZERO_DEVICE = 5, RANDOM_DEVICE = 8, URANDOM_DEVICE = 9 };
enum { ZEROS_NS_PER_KB = 100, RANDOM_NS_PER_KB = 3000 };

bool ptrace_call_was_blocked(const SystemCall *call)
{
    return call->number != NO_CALL &&
           (call->result == -EINTR || (call->result <= -ERESTARTSYS && call->result >= -ERESTART_RESTARTBLOCK));
}

/* The bytes that a read asked for; 0 for any other call. */
static uint64_t asked_bytes(uint32_t tid, const SystemCall *call)
{
    struct iovec pieces[IOV_MAX];
    uint64_t count = call->arguments[2], total = 0;
    switch (call->number) {
    case SYS_getrandom:
        return call->arguments[1];
    case SYS_read:
    case SYS_pread64:
        return count;
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
        if (count > IOV_MAX || !ptrace_read_vector(tid, call, call->arguments[1], pieces, count))
            return 0;
        for (uint64_t i = 0; i < count; i++)
            total += pieces[i].iov_len;
        return total;
    default:
        return 0;
    }
}

/* 0 unless the read is of an endless source, which may as well be read again. */
static uint64_t cost_per_kb_of_reading_again(uint32_t pid, uint32_t tid, const SystemCall *call)
{
    if (call->number == SYS_getrandom)
        return RANDOM_NS_PER_KB;
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/fd/%d", pid, tid, (int)call->arguments[0]);
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISCHR(file.st_mode) || major(file.st_rdev) != MEMORY_DEVICES)
        return 0;
    unsigned device = minor(file.st_rdev);
    if (device == ZERO_DEVICE)
        return ZEROS_NS_PER_KB;
    return device == RANDOM_DEVICE || device == URANDOM_DEVICE ? RANDOM_NS_PER_KB : 0;
}

RestartCost ptrace_restart_call(uint32_t pid, uint32_t tid, const SystemCall *call)
{
    /* close has taken effect whatever it returns. */
    if (call->number == NO_CALL || call->number == SYS_close || call->must_be_left)
        return (RestartCost){0};
    if (call->result == -EINTR)
        ptrace_repeat_call(tid, call);
    uint64_t asked = call->result > 0 ? MIN(asked_bytes(tid, call), MAX_CALL_BYTES) : 0;
    uint64_t ns_per_kb = asked > (uint64_t)call->result ? cost_per_kb_of_reading_again(pid, tid, call) : 0;
    if (!ns_per_kb || !ptrace_repeat_call(tid, call))
        return (RestartCost){0};
    return (RestartCost){call->result / 1024 * ns_per_kb, asked / 1024 * ns_per_kb};
}
