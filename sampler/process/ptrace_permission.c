#include "sampler/process/ptrace_permission.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system/proc_files.h"
#include "sampler/process/sampler_error.h"
#include "sampler/process/tracer.h"

int ptrace_yama_scope(void)
{
    g_autoptr(GString) text = proc_read_path("/proc/sys/kernel/yama/ptrace_scope");
    return text ? (int)strtol(text->str, NULL, 10) : 0;
}

bool ptrace_has_capability(void)
{
    g_autoptr(GString) status = proc_read_path("/proc/self/status");
    return proc_field(status, "CapEff", 16) >> CAP_SYS_PTRACE & 1;
}

char *ptrace_describe_obstacles(PtraceObstacles obstacles)
{
    bool needs_rights = !obstacles.has_capability;
    if (obstacles.reason == ESRCH)
        return g_strdup("the process has ended");
    if (obstacles.call_is_filtered)
        return g_strdup("a seccomp filter or sandbox forbids it; in a container, allow it with --cap-add=SYS_PTRACE");
    if (obstacles.tracer_pid)
        return g_strdup("a debugger or another tool already traces it; run it without that tool");
    if (obstacles.yama_scope >= 3)
        return g_strdup("Yama forbids it to all; set the sysctl kernel.yama.ptrace_scope to 1 at boot, and restart");
    if (needs_rights && !obstacles.is_same_user)
        return g_strdup("it is another user's; run gpprof as that user, or as root (in a container, with "
                        "--cap-add=SYS_PTRACE)");
    if (needs_rights && !obstacles.is_dumpable)
        return g_strdup("it is set-uid, unreadable or marked as not dumpable; run gpprof as root");
    if (needs_rights && obstacles.yama_scope == 2 && obstacles.is_descendant)
        return g_strdup("Yama allows it to root alone; set the sysctl kernel.yama.ptrace_scope to 1");
    if (needs_rights && obstacles.yama_scope >= 1 && !obstacles.is_descendant)
        return g_strdup("Yama protects processes that gpprof did not start; set the sysctl kernel.yama.ptrace_scope "
                        "to 0, or run gpprof as root");
    return g_strdup("a security policy such as SELinux or AppArmor forbids it; in a container, allow it with "
                    "--cap-add=SYS_PTRACE");
}

static bool is_descendant(uint32_t pid)
{
    ProcStat stat;
    while (pid != (uint32_t)getpid() && proc_read_stat(pid, pid, &stat))
        pid = stat.parent_pid;
    return pid == (uint32_t)getpid();
}

char *ptrace_explain_refusal(uint32_t pid, uint32_t tid, int reason)
{
    g_autoptr(GString) status = proc_read(pid, tid, "status");
    /* The files of a process that is not dumpable belong to root. */
    g_autofree char *private_file = g_strdup_printf("/proc/%u/task/%u/mem", pid, tid);
    struct stat file;
    return ptrace_describe_obstacles((PtraceObstacles){
        .reason = reason,
        /* With no filter, the kernel answers ESRCH for this impossible pid. */
        .call_is_filtered = ptrace(PTRACE_SEIZE, INT32_MAX, NULL, NULL) != 0 && errno != ESRCH,
        .has_capability = ptrace_has_capability(),
        .is_same_user = status && proc_field(status, "Uid", 10) == getuid(),
        .is_dumpable = stat(private_file, &file) == 0 && file.st_uid == getuid(),
        .is_descendant = is_descendant(pid),
        .yama_scope = ptrace_yama_scope(),
        .tracer_pid = proc_field(status, "TracerPid", 10),
    });
}

typedef struct {
    uint32_t pid, tid;
    int reason;
} Probe;

static void attach_to_live_thread(void *context)
{
    Probe *probe = context;
    g_autoptr(GArray) tids = proc_id_list();
    probe->reason = proc_list_threads(probe->pid, tids) || errno == ENOENT ? ESRCH : errno;
    for (guint i = 0; i < tids->len && probe->reason == ESRCH; i++) {
        ProcStat stat;
        probe->tid = g_array_index(tids, uint32_t, i);
        if (proc_read_stat(probe->pid, probe->tid, &stat) && stat.state != 'Z')
            probe->reason = ptrace(PTRACE_SEIZE, probe->tid, NULL, NULL) == 0 ? 0 : errno;
    }
}

bool ptrace_probe(uint32_t pid, GError **error)
{
    ProcStat own;
    if (!proc_read_stat(getpid(), getpid(), &own)) {
        g_set_error(error, SAMPLER_ERROR, 0, "ptrace needs /proc (%s): mount it for this process's namespace",
                    g_strerror(errno));
        return false;
    }
    Tracer *tracer = tracer_create();
    if (!tracer) {
        g_set_error(error, SAMPLER_ERROR, 0, "ptrace needs a thread (%s): raise ulimit -u", g_strerror(errno));
        return false;
    }
    Probe probe = {.pid = pid, .tid = pid};
    tracer_run(tracer, attach_to_live_thread, NULL, &probe);
    tracer_destroy(tracer);
    if (probe.reason) {
        g_autofree char *explanation = ptrace_explain_refusal(pid, probe.tid, probe.reason);
        g_set_error(error, SAMPLER_ERROR, probe.reason, "ptrace is refused (%s): %s", g_strerror(probe.reason),
                    explanation);
    }
    return !probe.reason;
}
