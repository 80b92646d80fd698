/* The finding that the program gives memory back to the kernel, and then faults it in again. */
#include "report/advice/host_rule.h"
#include "report/code/hot_bytes.h"
#include "report/gpu/figures.h"

/* The first is the least that malloc gives back at once. */
enum { LEAST_REGAINED_BYTES = 128 << 10, LEAST_RELEASING_SAMPLES = 3 };
/* What faulting memory in may well cost, for a profile that has its system time only as a sum. */
static const double USUAL_NS_PER_BYTE = 0.25;

/* Of the profiles that fault their memory in again. */
typedef struct {
    HostLines sampled, counted; /* By the kernel's time, or else by the count of faults. */
    HostCost *cost;             /* The faults, and the calls that map and unmap memory. */
    double unsampled_ns, likely_unsampled_ns;
    double faults, again_bytes, peak_bytes;
} Faults;

static bool releases_memory(const Profile *profile, const FunctionRow *function)
{
    return host_is_system_call(profile, function, LIST("munmap", "mremap", "madvise", "brk"));
}

/* The count of faults cannot show this: pages that are only read are never resident, and a copy on write faults too. */
static bool gives_memory_back(const HostInput *input)
{
    if (profile_run(input->profile)->regained_bytes >= LEAST_REGAINED_BYTES)
        return true;
    const bool *releases = host_mark_stacks(input, releases_memory);
    unsigned samples = 0;
    ARRAY_FOR_EACH (const SampleRow, sample, input->samples)
        samples += releases[sample->stack];
    return samples >= LEAST_RELEASING_SAMPLES;
}

/* At the least; 0 unless that is more than a second phase of the program could explain. Each process may touch the peak
 * once. A second phase regains less than the peak, but can count a few more faults. */
static double bytes_faulted_again(const Profile *profile)
{
    const RunRow *run = profile_run(profile);
    double peak = (double)run->peak_rss_bytes, once = peak * MAX(profile_count(profile, TABLE_PROCESS), 1);
    double counted = (double)run->page_faults * (double)run->page_bytes - once, regained = (double)run->regained_bytes;
    return peak > 0 && (counted >= once + peak || regained > once) ? MAX(counted, regained) : 0;
}

static void add_samples(Faults *faults, const HostInput *input)
{
    const Profile *profile = input->profile;
    /* There, a fault is system time with no known cause. The counts say that it is likely to be most of that. */
    const char *cause = hot_bytes_machine(profile) == MACHINE_AARCH64 ? NULL : PAGE_FAULT_CAUSE;
    faults->cost = faults->cost ? faults->cost : host_cost_create(input->clock);
    ARRAY_FOR_EACH (const SampleRow, sample, input->samples) {
        const ModuleRow *leaf = profile_frame_module(profile, profile_stack(profile, sample->stack)->frame);
        if (leaf->label.kind != LABEL_KERNEL)
            continue;
        if (g_strcmp0(leaf->path, cause) == 0
                ? host_lines_add(&faults->sampled, input, sample)
                : leaf->path && g_strv_contains(LIST("mmap", "munmap", "mremap", "madvise", "brk"), leaf->path))
            host_cost_add(faults->cost, sample);
    }
}

static void add_sites(Faults *faults, const HostInput *input, double again_bytes)
{
    const RunRow *run = profile_run(input->profile);
    double all = 0, users = 0;
    PROFILE_FOR_EACH (FaultSiteRow, site, input->profile, TABLE_FAULT_SITE) {
        SampleRow counted = {.stack = site->stack, .value = site->count};
        all += (double)site->count;
        users += host_lines_add(&faults->counted, input, &counted) ? (double)site->count : 0;
    }
    if (users == 0)
        return;
    faults->unsampled_ns += (double)run->system_ns;
    faults->likely_unsampled_ns += MIN((double)run->system_ns, USUAL_NS_PER_BYTE * again_bytes) * users / all;
}

static void add(void *state, const HostInput *input)
{
    Faults *faults = state;
    const RunRow *run = profile_run(input->profile);
    double again_bytes = bytes_faulted_again(input->profile);
    if (again_bytes == 0 || !gives_memory_back(input))
        return;
    faults->faults += (double)run->page_faults;
    faults->again_bytes += again_bytes;
    faults->peak_bytes = MAX(faults->peak_bytes, (double)run->peak_rss_bytes);
    if (run->kernel_sampled)
        add_samples(faults, input);
    else
        add_sites(faults, input, again_bytes);
}

static void judge_faults(void *state, HostJudge *judge)
{
    const Faults *faults = state;
    Saving saving = host_saving_with_sum(judge, faults->cost, faults->likely_unsampled_ns, faults->unsampled_ns);
    const HostLines *lines = faults->sampled.cost ? &faults->sampled : &faults->counted;
    uint64_t in_function;
    const HostLine *worst = host_lines_worst(lines, &in_function);
    Finding *finding = worst ? host_judge_add(judge, "page_faults", saving, worst->at, FROM_KERNEL) : NULL;
    if (!finding)
        return;
    finding->title = g_strdup_printf("Page faults in %s%s", worst->at.function->name,
                                     in_function >= host_cost_ns(lines->cost) / 2 ? "" : " and others");
    finding->evidence = g_strdup_printf("%s faults brought in at least %s that had been given back, for a peak of %s.",
                                        figure_grouped_count((uint64_t)faults->faults).text,
                                        figure_size(faults->again_bytes).text, figure_size(faults->peak_bytes).text);
    finding->remedy = host_remedy(
        finding,
        "Allocate or map large arrays once and reuse them, or run with MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=-1.",
        "Reuse large objects and arrays, as with out= or +=, or run with MALLOC_MMAP_MAX_=0 "
        "MALLOC_TRIM_THRESHOLD_=-1.");
}

const HostRule PAGE_FAULTS_RULE = {sizeof(Faults), add, judge_faults};
