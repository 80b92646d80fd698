#include "report/views/machine_use.h"

unsigned run_shared_cpus(const RunRow *run)
{
    if (!run->runnable_cpus)
        return MAX(run->cpus, 1);
    unsigned cpus = 1;
    for (const char *next = run->runnable_cpus; *next; next++)
        cpus += *next == ',';
    return cpus;
}

/* A thread that runs keeps at most all the others waiting. */
static uint64_t displaced_ns(const Profile *profile)
{
    const RunRow *run = profile_run(profile);
    double others = MAX(profile_count(profile, TABLE_THREAD), 1) - 1;
    return (uint64_t)MAX((double)run->runnable_ns - others * (double)(run->user_ns + run->system_ns), 0);
}

static void add_to_sum(KnownFigure *sum, uint64_t value)
{
    *sum = (KnownFigure){sum->value + value, sum->is_missing || !value};
}

void machine_use_add(MachineUse *use, const Profile *profile)
{
    const RunRow *run = profile_run(profile);
    use->peak_rss_bytes.value = MAX(use->peak_rss_bytes.value, run->peak_rss_bytes);
    use->peak_rss_bytes.is_missing |= !run->peak_rss_bytes;
    add_to_sum(&use->page_faults, run->page_faults);
    add_to_sum(&use->runnable_ns, run->runnable_ns);
    use->processes += profile_count(profile, TABLE_PROCESS);
    use->displaced_ns += displaced_ns(profile);
}
