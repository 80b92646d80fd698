#include "report/sampling_error.h"
#include "report/tree/sample_paths.h"

/* A thread's samples of CPU time. */
typedef struct {
    uint64_t count, ns, least_ns;
    bool shown;
} ThreadSamples;

/* A blocked sample stands for the stretch around it. CPU time need not have been spent in one stretch. */
static uint64_t weight_in_range(const Tally *tally, const SampleRow *sample)
{
    if (!filter_has_range(tally->analysis->filter))
        return sample->weight_ns;
    uint64_t start_ns = sample->time_ns - MIN(sample->weight_ns / 2, sample->time_ns);
    if (sample->flags & SAMPLE_BLOCKED)
        return tally_overlap_ns(tally, start_ns, start_ns + sample->weight_ns);
    return tally_overlap_ns(tally, sample->time_ns, sample->time_ns + 1) ? sample->weight_ns : 0;
}

static void add_sample(Tally *tally, SamplePaths *paths, const SampleRow *sample, uint64_t ns)
{
    Analysis *analysis = tally->analysis;
    CallNode *node = sample_paths_node(paths, sample);
    tally_charge(tally, node, sample_paths_module(paths, sample), sample->thread, (Charge){.ns = ns, .sample = sample});
    if (stack_folder_traits(tally->folder, sample->stack) & STACK_ENDS_IN_SYSTEM_CALL)
        kernel_times_add(analysis->kernel_times, tally->profile, sample->stack, node, ns);
    analysis->shown_samples += !(sample->flags & SAMPLE_BLOCKED);
    analysis->shown_biased_ns += sample->flags & SAMPLE_BIASED ? ns : 0;
    analysis->squared_weights += (double)ns * (sample->flags & SAMPLE_BLOCKED ? MIN(ns, BLOCKED_LOOK_NS) : ns);
}

/* Returns the part that is shown. */
static uint64_t add_missing(Tally *tally, LabelKind kind, uint64_t ns)
{
    Analysis *analysis = tally->analysis;
    const RunRow *run = profile_row(tally->profile, TABLE_RUN, 1);
    if (ns == 0 || analysis->sides == SIDES_GPU)
        return 0;
    g_ptr_array_set_size(tally->path, 0);
    const char *label = tally_append_label(tally, (Label){.kind = kind})->name;
    FilterMatch match = filter_path(analysis->filter, tally->path, label);
    bool in_range = tally_overlap_ns(tally, run->start_ns, run->end_ns) == run_wall_ns(run);
    if (match == FILTER_KEEP && tally->kept_threads[0] && in_range) {
        tally_charge(tally, call_graph_add(analysis->graph, tally->path, 0, 0), label, 0, (Charge){.ns = ns});
        return ns;
    }
    if (match != FILTER_IGNORE)
        analysis->unplaced_ns += ns;
    return 0;
}

static void add_brief_threads(const Tally *tally, const ThreadSamples *threads)
{
    BriefThreads *brief = &tally->analysis->brief_threads;
    if (!sampler_kind_has(((const RunRow *)profile_row(tally->profile, TABLE_RUN, 1))->sampler,
                          SAMPLER_FOLLOWS_THREAD_AGE))
        return;
    for (ProfileId id = 1; id <= profile_count(tally->profile, TABLE_THREAD); id++) {
        if (!threads[id].shown)
            continue;
        brief->misplaced_ns += threads[id].least_ns;
        if (threads[id].count >= BRIEF_THREAD_SAMPLES)
            continue;
        brief->count++;
        brief->sampled_ns += threads[id].ns;
        brief->periods_ns += threads[id].least_ns;
    }
}

/* Each path's time at once, since it takes a walk of the stack. */
static void add_lines(Tally *tally, SamplePaths *paths, const uint64_t *path_ns)
{
    g_autofree bool *added = g_new0(bool, sample_paths_count(paths));
    PROFILE_FOR_EACH_TIME_SAMPLE (sample, tally->profile) {
        size_t number = sample_paths_number(paths, sample);
        if (added[number] || !path_ns[number])
            continue;
        added[number] = true;
        if (sample_extends_base(tally, sample)) {
            FunctionSpan extension = stack_folder_extension(tally->folder, sample->stack);
            line_paths_note(tally->lines, sample->stack);
            tally_instruction(tally, sample->stack, extension.first[extension.count - 1], path_ns[number]);
        } else {
            sample_paths_fold(paths, sample);
            tally_lines(tally, sample->stack, path_ns[number]);
        }
    }
    line_paths_add_noted(tally->lines, path_ns);
}

/* Its rows are parts of samples, each of which was one period long. */
static void recount_gmon_samples(Analysis *analysis, uint64_t shown_ns)
{
    analysis->shown_samples = summary_periods(&analysis->summary, shown_ns);
    analysis->squared_weights = shown_ns * 1e9 / MAX(analysis->summary.frequency_hz, 1);
}

void tally_host(Tally *tally, MissingTime missing)
{
    const Profile *profile = tally->profile;
    Summary *summary = &tally->analysis->summary;
    g_autoptr(SamplePaths) paths = sample_paths_create(tally);
    g_autofree uint64_t *path_ns = tally->lines ? g_new0(uint64_t, sample_paths_count(paths)) : NULL;
    g_autofree uint64_t *thread_ns = g_new0(uint64_t, profile_count(profile, TABLE_THREAD) + 1);
    g_autofree ThreadSamples *threads = g_new0(ThreadSamples, profile_count(profile, TABLE_THREAD) + 1);
    uint64_t sampled_ns = 0, shown_ns = 0;
    PROFILE_FOR_EACH_TIME_SAMPLE (sample, profile) {
        /* The device's rows hold that time. */
        if (sample->flags & SAMPLE_IN_CPU_KERNEL)
            continue;
        PathFacts path = sample_paths_judge(paths, sample);
        uint64_t ns = path.kept && tally->kept_threads[sample->thread] ? weight_in_range(tally, sample) : 0;
        if (ns)
            add_sample(tally, paths, sample, ns);
        if (path_ns)
            path_ns[sample_paths_number(paths, sample)] += ns;
        shown_ns += ns;
        if (path.idle_helper) {
            summary->blocked_ns -= sample->weight_ns;
            summary->blocked_samples--;
        }
        if (sample->flags & SAMPLE_BLOCKED)
            continue;
        sampled_ns += sample->weight_ns;
        ThreadSamples *thread = &threads[sample->thread];
        thread->least_ns = thread->count++ ? MIN(thread->least_ns, sample->weight_ns) : sample->weight_ns;
        thread->ns += sample->weight_ns;
        thread->shown |= ns > 0;
        thread_ns[sample->thread] += path.in_helper_thread ? 0 : sample->weight_ns;
        summary->spinning_ns += path.spinning && !(sample->flags & SAMPLE_IN_GPU_WAIT) ? sample->weight_ns : 0;
    }
    thread_use_add(&summary->thread_use, profile, thread_ns, missing.unsampled_ns > sampled_ns / 4);
    add_brief_threads(tally, threads);
    if (summary->from_gmon)
        recount_gmon_samples(tally->analysis, shown_ns);
    if (path_ns)
        add_lines(tally, paths, path_ns);
    add_missing(tally, LABEL_KERNEL, missing.kernel_ns);
    tally->analysis->shown_unsampled_ns += add_missing(tally, LABEL_UNSAMPLED, missing.unsampled_ns);
}
