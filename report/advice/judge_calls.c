/* Findings about how the host hands work over: repeated builds, tiny launches, waits, and tiny or pageable copies. */
#include "report/advice/judge.h"
#include "report/gpu/figures.h"

static CaseSum sum_of(const Judge *judge, Habit habit, double least_count)
{
    CaseSum sum = {0};
    const GPtrArray *cases = judge->habits->cases[habit];
    ARRAY_FOR_EACH (const Case, one, cases)
        if (one->cost.runs.count >= least_count * judge->profiles)
            case_sum_add(&sum, one);
    return sum;
}

static bool is_waited_for(const HabitCost *cost)
{
    return cost->waited >= WAITED_SHARE * cost->launches;
}

/* The gap that follows a wait is ended by whatever the loop launches next. */
static double gaps_ns(const Judge *judge, const HabitCost *cost)
{
    const HabitCost *loops = &judge->habits->loops;
    bool paces_loops = is_waited_for(cost) && cost->waited >= loops->waited / 4;
    return MIN(paces_loops ? MAX(cost->idle_ns, loops->idle_ns) : cost->idle_ns, judge->idle_ns);
}

static double bulk_gaps_ns(const Judge *judge, const HabitCost *cost)
{
    return MIN(gaps_ns(judge, cost), MAX(judge->idle_ns - judge->other_work_ns, 0));
}

/* The calls' own cost, as far as it is measured. The rest of a gap is the host's work. */
static double overhead_ns(const Judge *judge, const HabitCost *cost, double call_ns)
{
    double share_of_waits = MIN(cost->waited / MAX(judge->habits->loops.waited, 1), 1);
    return cost->launches * call_ns + share_of_waits * judge->empty_waits_ns;
}

static const char *and_others(const CaseSum *sum)
{
    return sum->cases > 1 ? " and others" : "";
}

/* What doing tiny operations in bulk could save, or 0 if that is little. */
static double saving_in_bulk(Judge *judge, const HabitCost *cost, double call_ns)
{
    double gaps = bulk_gaps_ns(judge, cost), running = judge_likely_saving(judge, cost->runs.total_ns);
    if (cost->runs.count < MANY_LAUNCHES * judge->profiles || !judge_matters(judge, gaps + running, LEAST_SHARE) ||
        overhead_ns(judge, cost, call_ns) + running < LEAST_OVERHEAD_SHARE * (gaps + running))
        return 0;
    judge->blamed_gaps_ns = MAX(judge->blamed_gaps_ns, gaps);
    return gaps + judge_device_saving(judge, cost->runs.total_ns);
}

static void judge_tiny_launches(Judge *judge)
{
    CaseSum sum = sum_of(judge, HABIT_TINY_LAUNCH, 1);
    double ns = saving_in_bulk(judge, &sum.cost, judge->launch_call_ns);
    if (!ns || !sum.worst)
        return;
    Finding *finding = judge_add(judge, "tiny_launches", ns, sum.worst->at, FROM_GAPS | FROM_OPERATIONS);
    finding->title = g_strdup_printf("Many tiny launches of %s%s", sum.worst->task->name, and_others(&sum));
    finding->evidence = g_strdup_printf("%s launches run for %s each, with the GPU idle for %s between them.",
                                        figure_grouped_count(sum.cost.runs.count).text,
                                        figure_duration(runs_mean_ns(&sum.cost.runs)).text,
                                        figure_duration(bulk_gaps_ns(judge, &sum.cost) / sum.cost.runs.count).text);
    finding->remedy =
        g_strdup(sum.worst->opencl ? "Fuse the kernels, or give each launch more work-items."
                                   : "Fuse the kernels, give each more work, or replay them as a CUDA graph.");
}

/* Without the waits the host's work would overlap the kernels, which saves no more than either takes. */
static void judge_waits(Judge *judge)
{
    CaseSum sum = sum_of(judge, HABIT_WAIT_AFTER_LAUNCH, LOOP_LAUNCHES);
    double overhead = overhead_ns(judge, &sum.cost, judge->launch_call_ns);
    double ns = MIN(gaps_ns(judge, &sum.cost), sum.cost.runs.total_ns + overhead);
    bool waits_for_data = judge->habits->copies_in_loops.waited >= sum.cost.waited / 2;
    if (!sum.worst || waits_for_data || !judge_matters(judge, ns, LEAST_SHARE) || overhead < LEAST_OVERHEAD_SHARE * ns)
        return;
    judge->blamed_gaps_ns = MAX(judge->blamed_gaps_ns, ns);
    Finding *finding = judge_add(judge, "wait_after_launch", ns, sum.worst->at, FROM_GAPS);
    finding->title = g_strdup_printf("A wait after every launch of %s%s", sum.worst->task->name, and_others(&sum));
    finding->evidence = g_strdup_printf("The host waits for %s kernels of %s, and the GPU idles %s after each.",
                                        figure_grouped_count((uint64_t)(sum.cost.waited + 0.5)).text,
                                        figure_duration(runs_mean_ns(&sum.cost.runs)).text,
                                        figure_duration(gaps_ns(judge, &sum.cost) / sum.cost.runs.count).text);
    finding->remedy =
        g_strdup(sum.worst->opencl ? "Call clFinish only when the host needs a result; a queue keeps the order."
                                   : "Synchronize only when the host needs a result; a stream keeps the order.");
}

static void judge_tiny_copies(Judge *judge)
{
    CaseSum sum = sum_of(judge, HABIT_TINY_COPY, 1);
    const Runs *runs = &sum.cost.runs;
    double ns = saving_in_bulk(judge, &sum.cost, judge->copy_call_ns);
    if (!ns || !sum.worst)
        return;
    Finding *finding = judge_add(judge, "tiny_copies", ns, sum.worst->at, FROM_GAPS | FROM_OPERATIONS);
    finding->title = g_strdup_printf("Many tiny copies by %s%s", sum.worst->task->name, and_others(&sum));
    finding->evidence = g_strdup_printf(
        "%s copies of %s take %s each, with the GPU idle for %s between them.", figure_grouped_count(runs->count).text,
        figure_size((double)runs->bytes / runs->count).text, figure_duration(runs_mean_ns(runs)).text,
        figure_duration(bulk_gaps_ns(judge, &sum.cost) / runs->count).text);
    finding->remedy = g_strdup("Gather them into one copy, or keep the values on the device.");
}

/* Pinned copies can overlap other work, so all of their time may go. The driver stages some of the bytes outside the
 * operation's own time, while the device rests. */
static void judge_pageable_copies(Judge *judge)
{
    CaseSum sum = sum_of(judge, HABIT_PAGEABLE_COPY, REPEATED_COPIES);
    const Runs *runs = &sum.cost.runs;
    double staging_ns = MIN(MIN(judge->empty_waits_ns, judge->copy_calls_ns), runs->bytes / SLOWEST_STAGING_GB_PER_S);
    if (!sum.worst || !judge_matters(judge, judge_lone_saving(judge, runs->total_ns, runs->total_ns) + staging_ns,
                                     LEAST_PAGEABLE_SHARE))
        return;
    Finding *finding = judge_add(judge, "pageable_copies", judge_device_saving(judge, runs->total_ns) + staging_ns,
                                 sum.worst->at, FROM_OPERATIONS | (staging_ns > 0 ? FROM_EMPTY_WAITS : 0));
    finding->title = g_strdup_printf("Pageable memory in %s%s", sum.worst->task->name, and_others(&sum));
    finding->evidence = g_strdup_printf(
        "%s copies of %s go through a staging buffer, at %.1f GB/s in all.", figure_grouped_count(runs->count).text,
        figure_size((double)runs->bytes / runs->count).text, runs->bytes / (runs->total_ns + staging_ns));
    finding->remedy =
        g_strdup(sum.worst->opencl ? "Copy through a mapped CL_MEM_ALLOC_HOST_PTR buffer, without blocking."
                                   : "Pin it with cudaMallocHost, and overlap with cudaMemcpyAsync.");
}

static void judge_rebuilds(Judge *judge)
{
    const GPtrArray *rebuilds = judge->wall->rebuilds;
    WallShare sum = {0};
    ARRAY_FOR_EACH (const WallShare, one, rebuilds) {
        sum.calls += one->calls;
        sum.calls_ns += one->calls_ns;
        sum.ns += one->ns;
    }
    if (sum.calls < REPEATED_BUILDS * judge->profiles || !judge_matters(judge, sum.ns, LEAST_SHARE))
        return;
    const WallShare *worst = rebuilds->pdata[0];
    judge->blamed_gaps_ns = MAX(judge->blamed_gaps_ns, sum.ns);
    Finding *finding = judge_add(judge, "repeated_builds", sum.ns, worst->at, FROM_HOST_WORK);
    finding->title = g_strdup_printf("One source is built many times by %s", worst->name);
    finding->evidence =
        g_strdup_printf("%s builds of a source that was built before, with the same or other options, take %s each.",
                        figure_grouped_count(sum.calls).text, figure_duration((double)sum.calls_ns / sum.calls).text);
    finding->remedy = g_strdup("Keep the kernels of each set of options. Where options differ, pass the values "
                               "as kernel arguments, or save the binaries for later runs.");
}

void judge_calls(Judge *judge)
{
    judge_rebuilds(judge);
    judge_tiny_launches(judge);
    judge_waits(judge);
    judge_tiny_copies(judge);
    judge_pageable_copies(judge);
}
