#include "report/tree/sample_paths.h"

#include "report/passes/openmp.h"

/* A stack has one path for each combination of these flags. That with neither has the stack's id for its number. */
enum { PATH_FLAGS = SAMPLE_IN_GPU_WAIT | SAMPLE_BLOCKED, PATHS_PER_STACK = 4 };

typedef struct {
    PathFacts facts;
    bool judged : 1;
    bool marked : 1; /* Its marks are known, as are those of the callers of a judged path. */
    FilterMarks marks;
} Verdict;

/* The arrays are by number, so the pages of the kinds of path that a profile lacks are never touched. */
struct SamplePaths {
    Tally *tally;
    size_t stacks;
    Verdict *verdicts;
    CallNode **nodes;
    const char **modules; /* NULL if neither filter nor groups ask. */
    ProfileId *pending;   /* Stacks that extend their callers, innermost first. */
};

SamplePaths *sample_paths_create(Tally *tally)
{
    size_t stacks = (size_t)profile_count(tally->profile, TABLE_STACK) + 1;
    SamplePaths *paths = g_new(SamplePaths, 1);
    *paths = (SamplePaths){
        .tally = tally,
        .stacks = stacks,
        .verdicts = g_new0(Verdict, PATHS_PER_STACK * stacks),
        .nodes = g_new0(CallNode *, PATHS_PER_STACK * stacks),
        .modules = tally_needs_modules(tally) ? g_new0(const char *, PATHS_PER_STACK *stacks) : NULL,
        .pending = g_new(ProfileId, stacks),
    };
    return paths;
}

void sample_paths_destroy(SamplePaths *paths)
{
    g_free(paths->verdicts);
    g_free(paths->nodes);
    g_free(paths->modules);
    g_free(paths->pending);
    g_free(paths);
}

size_t sample_paths_number(const SamplePaths *paths, const SampleRow *sample)
{
    return (sample->flags & PATH_FLAGS) / SAMPLE_IN_GPU_WAIT * paths->stacks + sample->stack;
}

size_t sample_paths_count(const SamplePaths *paths)
{
    return PATHS_PER_STACK * paths->stacks;
}

bool sample_extends_base(const Tally *tally, const SampleRow *sample)
{
    return !(sample->flags & PATH_FLAGS) && stack_folder_base(tally->folder, sample->stack);
}

/* Takes the label off a blocked sample's stack, since folding may drop a stack's inner end. */
static Label pop_blocked_label(const Profile *profile, ProfileId *stack)
{
    const StackRow *row = profile_row(profile, TABLE_STACK, *stack);
    const FrameRow *frame = profile_row(profile, TABLE_FRAME, row->frame);
    const ModuleRow *module = profile_row(profile, TABLE_MODULE, frame->module);
    if (module->label.kind != LABEL_BLOCKED)
        return (Label){.kind = LABEL_BLOCKED};
    *stack = row->caller;
    return module->label;
}

static void fold(Tally *tally, ProfileId stack, uint32_t flags)
{
    Label blocked = flags & SAMPLE_BLOCKED ? pop_blocked_label(tally->profile, &stack) : (Label){0};
    g_ptr_array_set_size(tally->path, 0);
    if (flags & SAMPLE_IN_GPU_WAIT) {
        stack_folder_caller(tally->folder, stack, tally->path);
        tally_append_label(tally, (Label){.kind = LABEL_GPU_WAIT});
    } else if (stack) {
        stack_folder_sample(tally->folder, stack, tally->path);
    }
    if (blocked.kind)
        tally_append_label(tally, blocked);
}

void sample_paths_fold(SamplePaths *paths, const SampleRow *sample)
{
    fold(paths->tally, sample->stack, sample->flags);
}

static void mark(const Tally *tally, Verdict *verdict, FilterMarks inherited, FunctionSpan functions)
{
    verdict->marked = true;
    verdict->marks = inherited | filter_marks(tally->analysis->filter, functions);
}

static void mark_from_callers(SamplePaths *paths, ProfileId stack)
{
    Tally *tally = paths->tally;
    guint count = 0;
    for (ProfileId base; !paths->verdicts[stack].marked && (base = stack_folder_base(tally->folder, stack));
         stack = base)
        paths->pending[count++] = stack;
    if (!paths->verdicts[stack].marked) {
        fold(tally, stack, 0);
        mark(tally, &paths->verdicts[stack], 0, function_span_of(tally->path));
    }
    while (count-- > 0) {
        FilterMarks inherited = paths->verdicts[stack].marks;
        stack = paths->pending[count];
        mark(tally, &paths->verdicts[stack], inherited, stack_folder_extension(tally->folder, stack));
    }
}

static PathFacts describe_whole(const GPtrArray *path, const SampleRow *sample)
{
    const Function *root = path->pdata[0], *leaf = path->pdata[path->len - 1];
    bool in_callback = leaf->module && !(path->len == 2 && leaf->label.kind == LABEL_KERNEL);
    PathFacts facts = {.in_helper_thread = !in_callback && stack_folder_is_gpu_helper(root->label.kind)};
    if (facts.in_helper_thread && (sample->flags & PATH_FLAGS) == SAMPLE_BLOCKED && path->len <= 3)
        facts.idle_helper = stack_folder_is_gpu_helper(((Function *)path->pdata[path->len - 2])->label.kind);
    for (guint i = 0; i < path->len; i++) {
        const Function *function = path->pdata[i];
        facts.spinning |= function->label.kind == LABEL_OPENMP_WAIT;
    }
    return facts;
}

static bool is_on_shown_side(Sides sides, const SampleRow *sample)
{
    return sides == SIDES_HOST || (sides == SIDES_BOTH && !(sample->flags & SAMPLE_IN_GPU_WAIT));
}

PathFacts sample_paths_judge(SamplePaths *paths, const SampleRow *sample)
{
    Tally *tally = paths->tally;
    size_t number = sample_paths_number(paths, sample);
    Verdict *verdict = &paths->verdicts[number];
    if (verdict->judged)
        return verdict->facts;

    bool extends = sample_extends_base(tally, sample);
    if (extends && filter_is_active(tally->analysis->filter))
        mark_from_callers(paths, sample->stack);
    if (!extends || paths->modules)
        sample_paths_fold(paths, sample);
    if (extends) {
        verdict->facts.spinning = stack_folder_traits(tally->folder, sample->stack) & STACK_IN_OPENMP_WAIT;
    } else {
        mark(tally, verdict, 0, function_span_of(tally->path));
        verdict->facts = describe_whole(tally->path, sample);
    }
    const char *module = paths->modules ? (paths->modules[number] = tally_module(tally, sample->stack)) : NULL;
    verdict->facts.kept = is_on_shown_side(tally->analysis->sides, sample) &&
                          filter_judge(tally->analysis->filter, verdict->marks, module) == FILTER_KEEP &&
                          !verdict->facts.idle_helper;
    verdict->judged = true;
    return verdict->facts;
}

const char *sample_paths_module(const SamplePaths *paths, const SampleRow *sample)
{
    return paths->modules ? paths->modules[sample_paths_number(paths, sample)] : NULL;
}

CallNode *sample_paths_node(SamplePaths *paths, const SampleRow *sample)
{
    Tally *tally = paths->tally;
    CallGraph *graph = tally->analysis->graph;
    size_t number = sample_paths_number(paths, sample);
    ProfileId stack = sample->stack;
    guint count = 0;
    for (ProfileId base; !paths->nodes[number] && number == stack && (base = stack_folder_base(tally->folder, stack));
         number = stack = base)
        paths->pending[count++] = stack;
    if (!paths->nodes[number]) {
        fold(tally, stack, sample->flags);
        paths->nodes[number] = call_graph_add(graph, tally->path, 0, 0);
    }
    CallNode *node = paths->nodes[number];
    while (count-- > 0) {
        stack = paths->pending[count];
        paths->nodes[stack] = node = call_graph_extend(graph, node, stack_folder_extension(tally->folder, stack));
    }
    return node;
}
