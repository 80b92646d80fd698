#include "report/openmp.h"
#include "report/sampling_error.h"
#include "report/tally.h"

/* A stack has one path for each combination of these flags. */
enum { PATH_FLAGS = SAMPLE_IN_GPU_WAIT | SAMPLE_BLOCKED, PATHS_PER_STACK = 4 };

/* What is known of the samples that share a path, so that it is folded once. */
typedef struct {
    CallNode *node; /* Once any of them is shown. */
    const char *module;
    uint64_t shown_ns;
    bool known, kept, spinning, in_helper_thread;
    bool idle_helper; /* A GPU runtime's or agent's own thread asleep, which would drown the program's. */
} Place;

/* A thread's samples of CPU time. */
typedef struct {
    uint64_t count, ns;
    bool shown;
} ThreadSamples;

static void append_label(Tally *tally, const char *label)
{
    g_ptr_array_add(tally->path, function_table_label(tally->analysis->table, label));
}

/* Takes the label off a blocked sample's stack, since folding may drop a stack's inner end. */
static const char *pop_blocked_label(const Profile *profile, ProfileId *stack)
{
    const StackRow *row = profile_row(profile, TABLE_STACK, *stack);
    const FrameRow *frame = profile_row(profile, TABLE_FRAME, row->frame);
    const ModuleRow *module = profile_row(profile, TABLE_MODULE, frame->module);
    if (module->kind != MODULE_LABEL || !g_str_has_prefix(module->name, BLOCKED_PREFIX))
        return LABEL_BLOCKED;
    *stack = row->caller;
    return module->name;
}

static void fold(Tally *tally, const SampleRow *sample)
{
    ProfileId stack = sample->stack;
    const char *blocked = sample->flags & SAMPLE_BLOCKED ? pop_blocked_label(tally->profile, &stack) : NULL;
    g_ptr_array_set_size(tally->path, 0);
    if (sample->flags & SAMPLE_IN_GPU_WAIT) {
        stack_folder_caller(tally->folder, stack, tally->path);
        append_label(tally, LABEL_GPU_WAIT);
    } else if (stack) {
        stack_folder_sample(tally->folder, stack, tally->path);
    }
    if (blocked) {
        append_label(tally, blocked);
        ((Function *)tally->path->pdata[tally->path->len - 1])->blocked = true;
    }
}

static bool is_on_shown_side(Sides sides, const SampleRow *sample)
{
    return sides == SIDES_HOST || (sides == SIDES_BOTH && !(sample->flags & SAMPLE_IN_GPU_WAIT));
}

static Place describe_path(const Tally *tally, const SampleRow *sample)
{
    Analysis *analysis = tally->analysis;
    const Function *root = tally->path->pdata[0], *leaf = tally->path->pdata[tally->path->len - 1];
    Place place = {.known = true, .module = tally_module(tally, sample->stack)};
    place.kept = is_on_shown_side(analysis->sides, sample) &&
                 filter_path(analysis->filter, tally->path, place.module) == FILTER_KEEP;
    for (guint i = 0; i < tally->path->len; i++) {
        const Function *function = tally->path->pdata[i];
        place.spinning |= !function->module && g_str_equal(function->name, LABEL_OPENMP_WAIT);
    }
    bool in_callback = leaf->module && !(tally->path->len == 2 && g_str_equal(leaf->name, LABEL_KERNEL));
    place.in_helper_thread = !in_callback && stack_folder_is_gpu_helper(root->name);
    if (place.in_helper_thread && (sample->flags & PATH_FLAGS) == SAMPLE_BLOCKED && tally->path->len <= 3)
        place.idle_helper = stack_folder_is_gpu_helper(((Function *)tally->path->pdata[tally->path->len - 2])->name);
    place.kept &= !place.idle_helper;
    return place;
}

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

/* Whether it is shown. */
static bool add_sample(Tally *tally, const SampleRow *sample, Place *place)
{
    Analysis *analysis = tally->analysis;
    bool folded = !place->known;
    if (folded) {
        fold(tally, sample);
        *place = describe_path(tally, sample);
    }
    uint64_t ns = place->kept && tally->kept_threads[sample->thread] ? weight_in_range(tally, sample) : 0;
    if (!ns)
        return false;
    if (!place->node) {
        if (!folded)
            fold(tally, sample);
        place->node = call_graph_add(analysis->graph, tally->path, 0, 0);
    }
    tally_charge(tally, place->node, place->module, sample->thread, (Charge){.ns = ns, .sample = sample});
    kernel_times_add(analysis->kernel_times, tally->profile, sample->stack, place->node, ns);
    place->shown_ns += ns;
    analysis->shown_samples += !(sample->flags & SAMPLE_BLOCKED);
    analysis->squared_weights += (double)ns * (sample->flags & SAMPLE_BLOCKED ? MIN(ns, BLOCKED_LOOK_NS) : ns);
    return true;
}

/* Returns the part that is shown. */
static uint64_t add_missing(Tally *tally, const char *label, uint64_t ns)
{
    Analysis *analysis = tally->analysis;
    const RunRow *run = profile_row(tally->profile, TABLE_RUN, 1);
    if (ns == 0 || analysis->sides == SIDES_GPU)
        return 0;
    g_ptr_array_set_size(tally->path, 0);
    append_label(tally, label);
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

/* ptrace samples by the clock on the wall, whatever a thread's age. */
static void add_brief_threads(const Tally *tally, const ThreadSamples *threads)
{
    BriefThreads *brief = &tally->analysis->brief_threads;
    if (g_strcmp0(((const RunRow *)profile_row(tally->profile, TABLE_RUN, 1))->sampler, "perf") != 0)
        return;
    for (ProfileId id = 1; id <= profile_count(tally->profile, TABLE_THREAD); id++) {
        if (!threads[id].shown || threads[id].count >= BRIEF_THREAD_SAMPLES)
            continue;
        brief->count++;
        brief->sampled_ns += threads[id].ns;
        brief->periods_ns += threads[id].ns / threads[id].count;
    }
}

static Place *place_of(const Profile *profile, Place *places, const SampleRow *sample)
{
    size_t stacks = (size_t)profile_count(profile, TABLE_STACK) + 1;
    return &places[(sample->flags & PATH_FLAGS) / SAMPLE_IN_GPU_WAIT * stacks + sample->stack];
}

/* Each path's time at once, since it takes a walk of the stack. */
static void add_lines(Tally *tally, Place *places)
{
    PROFILE_FOR_EACH (SampleRow, sample, tally->profile, TABLE_SAMPLE) {
        Place *place = place_of(tally->profile, places, sample);
        if (!place->shown_ns)
            continue;
        fold(tally, sample);
        tally_lines(tally, sample->stack, place->shown_ns);
        place->shown_ns = 0;
    }
}

/* Its rows are parts of samples, each of which was one period long. */
static void recount_gmon_samples(Analysis *analysis, const Profile *profile, const Place *places)
{
    uint64_t shown_ns = 0;
    for (ProfileId stack = 1; stack <= profile_count(profile, TABLE_STACK); stack++)
        shown_ns += places[stack].shown_ns;
    analysis->shown_samples = summary_periods(&analysis->summary, shown_ns);
    analysis->squared_weights = shown_ns * 1e9 / MAX(analysis->summary.frequency_hz, 1);
}

void tally_host(Tally *tally, MissingTime missing)
{
    const Profile *profile = tally->profile;
    Summary *summary = &tally->analysis->summary;
    size_t stacks = (size_t)profile_count(profile, TABLE_STACK) + 1;
    /* Path by path, so that the pages of those that a profile lacks are never touched. */
    g_autofree Place *places = g_new0(Place, PATHS_PER_STACK * stacks);
    g_autofree uint64_t *thread_ns = g_new0(uint64_t, profile_count(profile, TABLE_THREAD) + 1);
    g_autofree ThreadSamples *threads = g_new0(ThreadSamples, profile_count(profile, TABLE_THREAD) + 1);
    uint64_t sampled_ns = 0;
    PROFILE_FOR_EACH (SampleRow, sample, profile, TABLE_SAMPLE) {
        /* The device's rows hold that time. */
        if (sample->flags & SAMPLE_IN_CPU_KERNEL)
            continue;
        Place *place = place_of(profile, places, sample);
        bool shown = add_sample(tally, sample, place);
        if (place->idle_helper) {
            summary->blocked_ns -= sample->weight_ns;
            summary->blocked_samples--;
        }
        if (sample->flags & SAMPLE_BLOCKED)
            continue;
        sampled_ns += sample->weight_ns;
        threads[sample->thread].count++;
        threads[sample->thread].ns += sample->weight_ns;
        threads[sample->thread].shown |= shown;
        thread_ns[sample->thread] += place->in_helper_thread ? 0 : sample->weight_ns;
        summary->spinning_ns += place->spinning && !(sample->flags & SAMPLE_IN_GPU_WAIT) ? sample->weight_ns : 0;
    }
    thread_use_add(&summary->thread_use, profile, thread_ns, missing.unsampled_ns > sampled_ns / 4);
    add_brief_threads(tally, threads);
    if (summary->from_gmon)
        recount_gmon_samples(tally->analysis, profile, places);
    if (tally->analysis->lines)
        add_lines(tally, places);
    add_missing(tally, LABEL_KERNEL, missing.kernel_ns);
    tally->analysis->shown_unsampled_ns += add_missing(tally, LABEL_UNSAMPLED, missing.unsampled_ns);
}
