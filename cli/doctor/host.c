#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/proc_files.h"
#include "cli/doctor/doctor.h"
#include "sampler/perf/machine_events.h"
#include "sampler/process/ptrace_permission.h"
#include "sampler/timer/tick_kernel.h"
#include "sampler/trial.h"

#define PERF "perf_event"
#define TIMER "timer"
#define PTRACE "ptrace"
#define EVENTS "events"
#define MEMORY "locked memory"

/* A ring holds 16 samples, each with up to 64 KB of stack. */
enum { SAMPLES_PER_RING = 16, FULL_RING_KB = 1024 };

static void fix_sysctl(const char *setting)
{
    doctor_fix(FIX_AS_ROOT, "sysctl -w %s && echo %s >>/etc/sysctl.d/60-gpprof.conf", setting, setting);
}

/* True, after a finding, if a sampler that seems to be allowed gives no sample. */
static bool fails_to_sample(const char *subject, SamplerKind kind)
{
    g_autofree char *failure = sampler_trial_take_sample(kind);
    if (failure)
        doctor_finding(subject, FINDING_FAILED, "%s", failure);
    return failure != NULL;
}

static Finding check_perf_event(pid_t pid)
{
    int reason = sampler_trial_open_perf_event(pid, false);
    /* If the rings cannot be mapped, the fault is the limit on locked memory, not perf_event. */
    if (!reason && sampler_trial_map_rings((SampleTarget){.pid = pid}, &(uint64_t){0}, NULL) &&
        fails_to_sample(PERF, SAMPLER_PERF))
        return FINDING_FAILED;
    if (!reason && !sampler_trial_open_perf_event(pid, true))
        return doctor_finding(PERF, FINDING_OK, "samples user and kernel time");
    if (!reason) {
        doctor_finding(PERF, FINDING_LIMITED, "samples user time only, so system time has no callers");
        doctor_fix(FIX_AS_USER, "gpprof --sampler=timer, which gives system time its callers");
        fix_sysctl("kernel.perf_event_paranoid=1");
        doctor_fix(FIX_IN_CONTAINER, "docker run --cap-add=PERFMON, and run gpprof as its root");
        return FINDING_LIMITED;
    }

    /* The sysctl gives EACCES, and a container's filter EPERM or ENOSYS. */
    g_autoptr(GString) setting = proc_read_path("/proc/sys/kernel/perf_event_paranoid");
    long paranoid = setting ? strtol(setting->str, NULL, 10) : 0;
    if (!setting && reason != EPERM && reason != EACCES) {
        doctor_finding(PERF, FINDING_FAILED, "this kernel or sandbox has none (%s)", g_strerror(reason));
        doctor_fix(FIX_AS_ROOT, "boot a kernel that was built with CONFIG_PERF_EVENTS");
        doctor_fix(FIX_IN_CONTAINER, "docker run --runtime=runc --cap-add=PERFMON, in place of gVisor");
        return FINDING_FAILED;
    }
    if (paranoid > 2 && reason == EACCES)
        doctor_finding(PERF, FINDING_FAILED, "refused, since kernel.perf_event_paranoid is %ld", paranoid);
    else
        doctor_finding(PERF, FINDING_FAILED, "refused (%s) by a seccomp filter or a security policy",
                       g_strerror(reason));
    if (paranoid > 2)
        fix_sysctl("kernel.perf_event_paranoid=2");
    else
        doctor_fix(FIX_AS_ROOT, "allow perf_event_open in that filter or policy (systemd: SystemCallFilter=@debug)");
    doctor_fix(FIX_IN_CONTAINER, "docker run --cap-add=PERFMON");
    return FINDING_FAILED;
}

static Finding check_timer(void)
{
    if (fails_to_sample(TIMER, SAMPLER_TIMER))
        return FINDING_FAILED;
    double hz = 1e9 / tick_kernel_period_ns();
    if (tick_kernel_spares_calls())
        return doctor_finding(TIMER, FINDING_OK, "samples user and kernel time, at up to %.0f Hz", hz);
    return doctor_finding(TIMER, FINDING_LIMITED,
                          "samples user time only, at up to %.0f Hz, since this kernel would let it interrupt calls",
                          hz);
}

static Finding check_ptrace(pid_t pid)
{
    g_autoptr(GError) error = NULL;
    int scope = ptrace_yama_scope();
    if (!ptrace_probe(pid, &error)) {
        doctor_finding(PTRACE, FINDING_FAILED, "%s", error->message);
        if (scope == 2)
            fix_sysctl("kernel.yama.ptrace_scope=1");
        else if (scope > 2)
            doctor_fix(FIX_AS_ROOT, "echo kernel.yama.ptrace_scope=1 >/etc/sysctl.d/99-gpprof.conf && reboot");
        else
            doctor_fix(FIX_AS_ROOT, "allow ptrace in that filter or policy (SELinux: setsebool -P deny_ptrace 0)");
        doctor_fix(FIX_IN_CONTAINER, "docker run --cap-add=SYS_PTRACE");
        return FINDING_FAILED;
    }
    if (fails_to_sample(PTRACE, SAMPLER_PTRACE))
        return FINDING_FAILED;
    if (scope == 0 || ptrace_has_capability())
        return doctor_finding(PTRACE, FINDING_OK, "samples on request, with --sampler=ptrace");
    doctor_finding(PTRACE, FINDING_LIMITED, "samples on request, but Yama keeps it from attaching with --pid");
    fix_sysctl("kernel.yama.ptrace_scope=0");
    doctor_fix(FIX_IN_CONTAINER, "docker run --cap-add=SYS_PTRACE, and run gpprof as its root");
    return FINDING_LIMITED;
}

static void fix_locked_memory(void)
{
    long needed_kb = sysconf(_SC_NPROCESSORS_CONF) * (FULL_RING_KB + getpagesize() / 1024);
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_max / 1024 >= (rlim_t)needed_kb)
        doctor_fix(FIX_AS_USER, "ulimit -l %ld", needed_kb);
    else
        doctor_fix(FIX_AS_USER, "gpprof --sampler=timer, which locks none");
    doctor_fix(FIX_AS_ROOT, "echo '* - memlock %ld' >>/etc/security/limits.d/gpprof.conf, and log in again", needed_kb);
    doctor_fix(FIX_IN_CONTAINER, "docker run --ulimit memlock=%ld", needed_kb * 1024);
}

static bool has_room_for_stacks(pid_t pid)
{
    return sampler_trial_map_rings((SampleTarget){.pid = pid, .needs_whole_stacks = true}, &(uint64_t){0}, NULL);
}

static Finding check_locked_memory(pid_t pid)
{
    g_autoptr(GError) error = NULL;
    uint64_t ring_kb;
    bool has_rings = sampler_trial_map_rings((SampleTarget){.pid = pid}, &ring_kb, &error);
    if (has_rings && !ring_kb)
        return doctor_finding(MEMORY, FINDING_OK, "enough to start perf_event");
    if (ring_kb >= FULL_RING_KB)
        return doctor_finding(MEMORY, FINDING_OK, "%" G_GUINT64_FORMAT " KB a CPU, enough for full copies of stacks",
                              ring_kb);
    if (has_rings)
        doctor_finding(MEMORY, FINDING_LIMITED,
                       "%" G_GUINT64_FORMAT " KB a CPU, so stacks past %" G_GUINT64_FORMAT " KB are not copied whole",
                       ring_kb, ring_kb / SAMPLES_PER_RING);
    else
        doctor_finding(MEMORY, FINDING_FAILED, "%s", error->message);
    fix_locked_memory();
    return has_rings ? FINDING_LIMITED : FINDING_FAILED;
}

static void check_events(void)
{
    g_autofree char *list = machine_events_list();
    if (*list)
        doctor_finding(EVENTS, FINDING_OK, "--event takes %s", list);
    else
        doctor_finding(EVENTS, FINDING_ABSENT, "--event needs perf_event");
}

const char *doctor_check_host(void)
{
    pid_t subject = fork();
    if (subject == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pause();
        _exit(0);
    }
    if (subject < 0) {
        doctor_finding("processes", FINDING_FAILED, "cannot start one (%s)", g_strerror(errno));
        doctor_fix(FIX_AS_USER, "end some of your processes, or raise ulimit -u");
        return NULL;
    }
    bool has_perf = check_perf_event(subject) != FINDING_FAILED;
    bool has_timer = check_timer() != FINDING_FAILED;
    check_ptrace(subject);
    if (has_perf)
        has_perf = check_locked_memory(subject) != FINDING_FAILED && (!has_timer || has_room_for_stacks(subject));
    else
        doctor_finding(MEMORY, FINDING_ABSENT, "only perf_event needs it");
    check_events();
    kill(subject, SIGKILL);
    waitpid(subject, NULL, 0);
    return has_perf ? PERF : has_timer ? "the " TIMER : NULL;
}
