#include "report/gpu/sample_yield.h"

#include <math.h>

#include "base/number_key.h"
#include "base/text/figure.h"
#include "base/word_table.h"
#include "report/gpu/occupancy.h"

enum {
    EMPTY_LAUNCH_NS = 2000, /* A kernel that does nothing lasts up to this long, and has no samples. */
    NEGLIGIBLE_ONE_IN = 20,
    STANDARD_ERRORS = 3,
    TELLING_PERIODS = 100,
};

/* Shares of the nominal clock. Base clocks are near SLOWEST_CLOCK, which does not excuse a shortfall once samples are
 * known to be lost or misplaced. */
static const double SLOWEST_CLOCK = 0.6, USUAL_CLOCK = 0.9, FASTEST_CLOCK = 1.3;
static const double MOSTLY_ALONE = 0.9, SCANT_YIELD = 0.1, FULL_YIELD = 0.9;

/* A kernel's launches on one device. `can_ns` and `must_ns` are their time, multiplied by the most and the fewest
 * multiprocessors that they occupy. */
typedef struct {
    ProfileId device, task; /* Together, the one-word key. */
    double launches, ns, can_ns, must_ns;
} Grids;

/* The samples that a stretch of time calls for. */
typedef struct {
    double periods, expected, least;
    double variance; /* Of the periods that are sampled. */
} Due;

/* A kernel in one process. */
typedef struct {
    ProfileId process, task; /* Together, the one-word key. */
    uint64_t received;
    Due all, alone;
    SampleYield yield;
} Kernel;

typedef struct {
    uint64_t received, unplaced;
    double counted_lost; /* By CUPTI; 0 unless they are more than a few. */
    double shortfall;    /* Summed over the process's kernels. */
    /* Of the kernels that overlapped others, judged together since their split of the samples is not known. */
    uint64_t crowd_received;
    Due crowd;
} Process;

typedef struct {
    const Profile *profile;
    GHashTable *grids;   /* A word table of Grids. */
    GHashTable *kernels; /* A word table of Kernels. */
    Process *processes;  /* By id. */
} Accounts;

void sample_yield_add(SampleYield *sum, const SampleYield *more)
{
    sum->received += more->received;
    sum->expected += more->expected;
    sum->missing += more->missing;
    sum->unknown |= more->unknown;
}

double sample_yield(const SampleYield *yield)
{
    bool is_known = !yield->unknown && yield->expected > 0 && yield->received <= FASTEST_CLOCK * yield->expected;
    return is_known ? yield->received / yield->expected : NAN;
}

double sample_yield_whole(const SampleYield *yield)
{
    return yield->received + yield->missing;
}

double sample_yield_missing_share(const SampleYield *yield)
{
    return yield->missing > 0 ? yield->missing / sample_yield_whole(yield) : 0;
}

double sample_yield_most(const SampleYield *yield)
{
    return MAX(sample_yield_whole(yield), yield->expected);
}

bool sample_yield_is_scant(const SampleYield *yield)
{
    return sample_yield_missing_share(yield) > 1 - SCANT_YIELD;
}

char *sample_yield_text(const SampleYield *yield)
{
    if (isnan(sample_yield(yield)) && (yield->missing <= 0 || yield->received >= yield->expected))
        return g_strdup("not known");
    double percent = 100 * (yield->received / yield->expected);
    return g_strdup_printf("%s%.*f%%", yield->unknown ? "at most " : "", percent > 0 && percent < 9.5, percent);
}

char *sample_yield_line(const SampleYield *yield)
{
    if (sample_yield_whole(yield) <= 0)
        return NULL;
    g_autofree char *text = sample_yield_text(yield);
    return g_strdup_printf("%s PC samples, yield %s%s", figure_grouped_count(yield->received).text, text,
                           sample_yield_is_scant(yield)       ? ": too few for stalls or lines"
                           : yield->missing > 0               ? ": true shares may be higher"
                           : isnan(sample_yield(yield))       ? ": shares are of these alone"
                           : sample_yield(yield) < FULL_YIELD ? ": the rest were never due, or lost"
                                                              : "");
}

bool sampling_has_losses(const PcSamplingRow *sampling)
{
    return sampling->overflows || sampling->dropped > sampling->total / NEGLIGIBLE_ONE_IN;
}

static Kernel *kernel_of(const Accounts *accounts, ProfileId process, ProfileId task)
{
    return word_table_intern(accounts->kernels, &(Kernel){process, .task = task}, sizeof(Kernel), NULL);
}

static void count_samples(const Accounts *accounts)
{
    PROFILE_FOR_EACH (PcSampleRow, row, accounts->profile, TABLE_PC_SAMPLE) {
        if (g_str_equal(row->reason, REASON_RUNNING))
            continue;
        accounts->processes[row->process].received += row->count;
        if (row->task)
            kernel_of(accounts, row->process, row->task)->received += row->count;
        else
            accounts->processes[row->process].unplaced += row->count;
    }
}

/* At worst a multiprocessor holds one block at a time, and the last wave leaves some empty. */
static void measure_grids(const Accounts *accounts)
{
    const Profile *profile = accounts->profile;
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        const DeviceRow *device = profile_row(profile, TABLE_DEVICE, total->device);
        double blocks = shape_blocks(profile_row(profile, TABLE_SHAPE, total->shape)), ns = total->total_ns;
        if (profile_task(profile, total->task)->kind != TASK_KERNEL || blocks <= 0 || ns <= 0 || !device->processors ||
            device->api == API_OPENCL)
            continue;
        Grids *grids =
            word_table_intern(accounts->grids, &(Grids){total->device, .task = total->task}, sizeof *grids, NULL);
        grids->launches += total->count;
        grids->ns += ns;
        grids->can_ns += ns * MIN(blocks, device->processors);
        grids->must_ns +=
            MAX(ns - (double)total->count * EMPTY_LAUNCH_NS, 0) * blocks / ceil(blocks / device->processors);
    }
}

static void due_add(Due *sum, Due more)
{
    sum->periods += more.periods;
    sum->expected += more.expected;
    sum->least += more.least;
    sum->variance += more.variance;
}

/* A launch's periods are rounded up or down by chance, on all multiprocessors at once. With a fraction f left over,
 * that has a variance of f(1 - f), which is at most f and at most a quarter. */
static double rounding_variance(double launches, double periods)
{
    return MIN(launches / 4, periods);
}

static bool falls_short(uint64_t received, const Due *due)
{
    return due->periods > 0 && received < due->least * (1 - STANDARD_ERRORS * sqrt(due->variance) / due->periods);
}

static void add_share(const Accounts *accounts, const DeviceShareRow *share, int period_log2, double slowest_clock)
{
    const DeviceRow *device = profile_row(accounts->profile, TABLE_DEVICE, share->device);
    const Grids *grids = g_hash_table_lookup(accounts->grids, &(Grids){share->device, .task = share->task});
    if (!grids)
        return;
    double per_ns = ldexp(device->clock_khz / 1e6, -period_log2);
    double can = grids->can_ns / grids->ns, must = slowest_clock * grids->must_ns / grids->ns;
    double periods = per_ns * share->share_ns, alone = per_ns * share->alone_ns;
    Kernel *kernel = kernel_of(accounts, share->process, share->task);
    double launches = grids->launches * share->total_ns / grids->ns;
    due_add(&kernel->all, (Due){periods, MIN(per_ns * share->total_ns * can, periods * device->processors),
                                periods * must, rounding_variance(launches, periods)});
    due_add(&kernel->alone, (Due){alone, alone * can, alone * must, rounding_variance(launches, alone)});
}

static void add_recorded_shares(const Accounts *accounts)
{
    g_autoptr(GHashTable) samplings = g_hash_table_new(number_key_hash, NULL);
    PROFILE_FOR_EACH (PcSamplingRow, row, accounts->profile, TABLE_PC_SAMPLING) {
        g_hash_table_insert(samplings, PAIR_KEY(row->process, row->device), (gpointer)row);
        double lost = (double)row->dropped + (double)row->non_user;
        if (lost * NEGLIGIBLE_ONE_IN > row->total)
            accounts->processes[row->process].counted_lost += lost;
    }
    PROFILE_FOR_EACH (DeviceShareRow, share, accounts->profile, TABLE_DEVICE_SHARE) {
        const PcSamplingRow *sampling = g_hash_table_lookup(samplings, PAIR_KEY(share->process, share->device));
        const Process *process = &accounts->processes[share->process];
        if (!sampling || !sampling->period_log2)
            continue;
        bool are_astray = sampling_has_losses(sampling) ||
                          sampling->non_user + process->unplaced > process->received / NEGLIGIBLE_ONE_IN;
        add_share(accounts, share, (int)sampling->period_log2, are_astray ? USUAL_CLOCK : SLOWEST_CLOCK);
    }
}

/* The log2 of the longest period that leaves no kernel more samples than its time allows; 0 if too few came to tell. */
static int longest_possible_period(const Accounts *accounts)
{
    const Profile *profile = accounts->profile;
    ProfileId tasks = profile_count(profile, TABLE_TASK);
    g_autofree double *cycles = g_new0(double, tasks + 1), *received = g_new0(double, tasks + 1);
    double processors = 1, period = INFINITY;
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        const DeviceRow *device = profile_row(profile, TABLE_DEVICE, total->device);
        cycles[total->task] += FASTEST_CLOCK * device->clock_khz / 1e6 * total->total_ns * device->processors;
        processors = MAX(processors, device->processors);
    }
    PROFILE_FOR_EACH (PcSampleRow, row, profile, TABLE_PC_SAMPLE)
        received[row->task] += row->count;
    for (ProfileId task = 1; task <= tasks; task++)
        if (received[task] >= TELLING_PERIODS * processors && cycles[task] >= received[task])
            period = MIN(period, cycles[task] / received[task]);
    return isfinite(period) ? ilogb(period) : 0;
}

/* For an old or unfinished profile: the fewest samples that can have been due. Any overlap may be any kernel's. */
static void add_least_shares(const Accounts *accounts)
{
    const Profile *profile = accounts->profile;
    int period_log2 = longest_possible_period(accounts);
    g_autofree uint64_t *device_ns = g_new0(uint64_t, profile_count(profile, TABLE_DEVICE) + 1);
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL)
        device_ns[total->device] += total->total_ns;
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        uint64_t busy_ns = ((const DeviceRow *)profile_row(profile, TABLE_DEVICE, total->device))->busy_ns;
        uint64_t overlap_ns = device_ns[total->device] - MIN(device_ns[total->device], busy_ns);
        uint64_t ns = total->total_ns - MIN(total->total_ns, overlap_ns);
        const ThreadRow *thread = total->thread ? profile_thread(profile, total->thread) : NULL;
        if (period_log2 && thread && accounts->processes[thread->process].received)
            add_share(accounts, &(DeviceShareRow){0, thread->process, total->device, total->task, ns, ns, ns},
                      period_log2, SLOWEST_CLOCK);
    }
}

static bool is_crowded(const Kernel *kernel)
{
    return kernel->alone.periods < MOSTLY_ALONE * kernel->all.periods;
}

static SampleYield judge_kernel(const Kernel *kernel, const Process *process)
{
    double expected = kernel->all.expected;
    bool is_short = falls_short(kernel->received, &kernel->alone);
    if (is_crowded(kernel)) {
        if (process->crowd_received)
            expected = MAX(kernel->received * MAX(process->crowd.expected / process->crowd_received, 1),
                           kernel->alone.expected);
        is_short |= falls_short(process->crowd_received, &process->crowd);
    }
    return (SampleYield){kernel->received, expected, is_short ? MAX(expected - kernel->received, 0) : 0,
                         kernel->received && expected <= 0};
}

static double shortfall_of(const SampleYield *yield)
{
    double shortfall = yield->expected - yield->received;
    return shortfall * NEGLIGIBLE_ONE_IN > yield->expected ? shortfall : 0;
}

/* CUPTI does not say whose samples it lost, so kernels share the loss in proportion to their shortfall. */
static double counted_loss(const SampleYield *yield, const Process *process)
{
    return process->shortfall > 0 ? shortfall_of(yield) * MIN(process->counted_lost / process->shortfall, 1) : 0;
}

SampleYield *sample_yields_of(const Profile *profile, const bool *kept_processes)
{
    g_autoptr(GHashTable) grids = word_table_create(1), kernels = word_table_create(1);
    g_autofree Process *processes = g_new0(Process, profile_count(profile, TABLE_PROCESS) + 1);
    Accounts accounts = {profile, grids, kernels, processes};
    count_samples(&accounts);
    measure_grids(&accounts);
    bool is_recorded = profile_count(profile, TABLE_DEVICE_SHARE) > 0;
    if (is_recorded)
        add_recorded_shares(&accounts);
    else
        add_least_shares(&accounts);

    g_autoptr(GList) list = g_hash_table_get_values(kernels);
    for (const GList *link = list; link; link = link->next) {
        const Kernel *kernel = link->data;
        if (!is_crowded(kernel))
            continue;
        processes[kernel->process].crowd_received += kernel->received;
        due_add(&processes[kernel->process].crowd, kernel->all);
    }
    for (const GList *link = list; link; link = link->next) {
        Kernel *kernel = link->data;
        kernel->yield = judge_kernel(kernel, &processes[kernel->process]);
        processes[kernel->process].shortfall += shortfall_of(&kernel->yield);
    }
    SampleYield *yields = g_new0(SampleYield, profile_count(profile, TABLE_TASK) + 1);
    for (const GList *link = list; link; link = link->next) {
        const Kernel *kernel = link->data;
        SampleYield yield = kernel->yield;
        yield.missing = MAX(yield.missing, counted_loss(&yield, &processes[kernel->process]));
        yield.unknown |= !is_recorded;
        if (kept_processes[kernel->process])
            sample_yield_add(&yields[kernel->task], &yield);
    }
    return yields;
}
