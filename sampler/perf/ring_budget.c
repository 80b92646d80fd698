#include "sampler/perf/ring_budget.h"

#include <glib.h>
#include <linux/capability.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NODE_BYTES = 256 << 20, ADDRESS_SPACE_DIVISOR = 8 };

static size_t limit_of(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

static bool may_lock_any_amount(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 && sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK);
}

/* What all of a user's processes may lock between them, before each draws on its own limit. */
static size_t users_pool_bytes(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_mlock_kb", &text, NULL, NULL);
    return text ? (g_ascii_strtoull(text, NULL, 10) << 10) * sysconf(_SC_NPROCESSORS_ONLN) : 0;
}

RingBudget ring_budget(unsigned local_ranks)
{
    size_t node_bytes = NODE_BYTES / MAX(local_ranks, 1);
    size_t bytes = MIN(node_bytes, limit_of(RLIMIT_AS) / ADDRESS_SPACE_DIVISOR);
    /* The first ranks would empty the pool, so a rank cannot count on both its part of the pool and its own limit. */
    if (local_ranks > 1 && !may_lock_any_amount())
        bytes = MIN(bytes, MAX(users_pool_bytes() / local_ranks, limit_of(RLIMIT_MEMLOCK)));
    return (RingBudget){bytes, node_bytes};
}

const char *ring_budget_cure(RingBudget budget, size_t needed_bytes)
{
    if (needed_bytes > budget.node_bytes)
        return budget.node_bytes < NODE_BYTES ? "run fewer ranks on a node, each bound to its own cores"
                                              : "bind the program to fewer CPUs";
    return needed_bytes > limit_of(RLIMIT_AS) / ADDRESS_SPACE_DIVISOR ? "raise ulimit -v" : "raise ulimit -l";
}
