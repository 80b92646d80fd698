#include "sampler/perf/open.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sampler/process/sampler_error.h"

int perf_open(struct perf_event_attr *attributes, pid_t tid, int cpu)
{
    for (;;) {
        int fd = syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd >= 0)
            return fd;
        if ((errno == EACCES || errno == EPERM) && !attributes->exclude_kernel)
            attributes->exclude_kernel = 1;
        else if (errno == EINVAL && attributes->build_id) /* Before Linux 5.12. */
            attributes->build_id = 0;
        else if (perf_lacks_event(errno) && attributes->precise_ip) /* Only some events can be precise. */
            attributes->precise_ip = 0;
        else if (perf_lacks_event(errno) && attributes->config > PERF_HW_EVENT_MASK)
            attributes->config &= PERF_HW_EVENT_MASK; /* Older kernels find the PMU by the CPU alone. */
        else
            return -1;
    }
}

bool perf_lacks_event(int reason)
{
    return reason == ENOENT || reason == EINVAL || reason == EOPNOTSUPP;
}

void perf_explain_refusal(GError **error, int reason)
{
    g_autofree char *paranoid = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &paranoid, NULL, NULL);
    if (reason == EMFILE)
        g_set_error(error, SAMPLER_ERROR, 0,
                    "perf_event needs a descriptor for each CPU and each thread that it attaches to: raise ulimit -n");
    else if (reason == ENODEV)
        g_set_error(error, SAMPLER_ERROR, 0, "this kernel or sandbox has no perf_event");
    else if (paranoid && g_ascii_strtoll(paranoid, NULL, 10) > 2)
        g_set_error(error, SAMPLER_ERROR, 0,
                    "perf_event is refused (%s): set the sysctl kernel.perf_event_paranoid to 2", g_strerror(reason));
    else if (reason == EPERM || reason == EACCES || reason == ENOSYS)
        g_set_error(error, SAMPLER_ERROR, 0,
                    "perf_event is refused (%s): in a container, allow it with --cap-add=PERFMON or a seccomp profile",
                    g_strerror(reason));
    else
        g_set_error(error, SAMPLER_ERROR, 0, "perf_event_open failed: %s", g_strerror(reason));
}
