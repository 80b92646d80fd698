#include "report/openmp.h"
#include "report/tally.h"

#define LABEL_GPU_WAIT "<GPU wait>"

/* A stack has one path for each combination of these flags. */
enum { PATH_FLAGS = SAMPLE_IN_GPU_WAIT | SAMPLE_BLOCKED, PATHS_PER_STACK = 4 };

/* What is known of the samples that share a path, so that it is folded once. */
typedef struct {
    CallNode *node; /* Once any of them is shown. */
    bool known, spinning, in_helper_thread;
} Place;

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

static Place describe_path(const Tally *tally)
{
    const Function *root = tally->path->pdata[0], *leaf = tally->path->pdata[tally->path->len - 1];
    return (Place){
        .known = true,
        .spinning =
            g_ptr_array_find(tally->path, function_table_label(tally->analysis->table, LABEL_OPENMP_WAIT), NULL),
        .in_helper_thread =
            !leaf->module && (g_str_equal(root->name, "<CUDA runtime>") || g_str_equal(root->name, "<GPU profiling>")),
    };
}

static bool is_on_shown_side(Sides sides, const SampleRow *sample)
{
    return sides == SIDES_HOST || (sides == SIDES_BOTH && !(sample->flags & SAMPLE_IN_GPU_WAIT));
}

static void add_sample(Tally *tally, const SampleRow *sample, Place *place)
{
    Analysis *analysis = tally->analysis;
    bool folded = !place->known;
    if (folded) {
        fold(tally, sample);
        *place = describe_path(tally);
    }
    if (!sample->weight_ns || !is_on_shown_side(analysis->sides, sample))
        return;
    if (!place->node) {
        if (!folded)
            fold(tally, sample);
        place->node = call_graph_add(analysis->graph, tally->path, 0, 0);
    }
    place->node->self_ns += sample->weight_ns;
    analysis->squared_weights += (double)sample->weight_ns * sample->weight_ns;
}

static void add_missing(Tally *tally, const char *label, uint64_t ns)
{
    if (ns == 0 || tally->analysis->sides == SIDES_GPU)
        return;
    g_ptr_array_set_size(tally->path, 0);
    append_label(tally, label);
    call_graph_add(tally->analysis->graph, tally->path, ns, 0);
}

void tally_host(Tally *tally, MissingTime missing)
{
    const Profile *profile = tally->profile;
    Summary *summary = &tally->analysis->summary;
    size_t stacks = (size_t)profile_count(profile, TABLE_STACK) + 1;
    /* Path by path, so that the pages of those that a profile lacks are never touched. */
    g_autofree Place *places = g_new0(Place, PATHS_PER_STACK * stacks);
    g_autofree uint64_t *thread_ns = g_new0(uint64_t, profile_count(profile, TABLE_THREAD) + 1);
    uint64_t sampled_ns = 0;
    PROFILE_FOR_EACH (SampleRow, sample, profile, TABLE_SAMPLE) {
        Place *place = &places[(sample->flags & PATH_FLAGS) / SAMPLE_IN_GPU_WAIT * stacks + sample->stack];
        add_sample(tally, sample, place);
        if (sample->flags & SAMPLE_BLOCKED)
            continue;
        sampled_ns += sample->weight_ns;
        thread_ns[sample->thread] += place->in_helper_thread ? 0 : sample->weight_ns;
        summary->spinning_ns += place->spinning && !(sample->flags & SAMPLE_IN_GPU_WAIT) ? sample->weight_ns : 0;
    }
    thread_use_add(&summary->thread_use, profile, thread_ns, missing.unsampled_ns > sampled_ns / 4);
    add_missing(tally, LABEL_KERNEL, missing.kernel_ns);
    add_missing(tally, LABEL_UNSAMPLED, missing.unsampled_ns);
}
