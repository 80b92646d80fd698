#include "report/estimated_callers.h"

#include "report/cycles.h"
#include "report/openmp_editor.h"

/* A graph has exponentially many paths. A portion is divided among all callers only while each piece is this share of
 * the run or more; smaller ones go whole to whichever caller is still owed time, which keeps every arc's sum. */
enum { FINEST_SHARE = 20000, MAX_DEPTH = 1024 };

typedef struct {
    ProfileId frame;
    guint inner; /* The link of its callee, or 0. */
    guint depth;
} Link;

/* Time on its way from a sample to the outermost caller. */
typedef struct {
    ProfileId function; /* That it has reached. */
    guint link;
    uint64_t ns;
} Portion;

typedef struct {
    ProfileId caller, callee, frame; /* Functions, and the caller's frame. */
    uint64_t calls, owed_ns;
} Call;

/* A function, or a cycle, which gprof takes as one. */
typedef struct {
    GArray *portions;
    GArray *calls; /* Those from outside. */
} Component;

typedef struct {
    Profile *profile;
    StackEditor *editor;
    GArray *links;
    guint *component_of; /* By function. */
    Component *components;
    uint64_t finest_ns;

    /* By function: the calls to it from within its cycle, and the first on a shortest way from it to `searched`. */
    GArray **inner_calls;
    const Call **next_calls;
    ProfileId searched;
    GArray *reached;
} Estimate;

static void append_to(GArray **array, const void *element, guint size)
{
    *array = g_array_append_vals(*array ? *array : g_array_new(FALSE, FALSE, size), element, 1);
}

static guint add_link(Estimate *estimate, ProfileId frame, guint inner)
{
    Link link = {frame, inner, g_array_index(estimate->links, Link, inner).depth + 1};
    return g_array_append_val(estimate->links, link)->len - 1;
}

static void add_sample(Estimate *estimate, Portion portion)
{
    SampleRow sample = {profile_count(estimate->profile, TABLE_SAMPLE) + 1, .thread = 1, .weight_ns = portion.ns};
    for (guint at = portion.link; at; at = g_array_index(estimate->links, Link, at).inner)
        sample.stack =
            stack_editor_push(estimate->editor, sample.stack, g_array_index(estimate->links, Link, at).frame);
    g_array_append_val(estimate->profile->tables[TABLE_SAMPLE], sample);
}

static void search_cycle(Estimate *estimate, ProfileId target)
{
    GArray *reached = estimate->reached;
    for (guint i = 0; i < reached->len; i++)
        estimate->next_calls[g_array_index(reached, ProfileId, i)] = NULL;
    g_array_append_val(g_array_set_size(reached, 0), target);
    estimate->searched = target;
    for (guint i = 0; i < reached->len; i++) {
        const GArray *calls = estimate->inner_calls[g_array_index(reached, ProfileId, i)];
        for (guint j = 0; j < calls->len; j++) {
            const Call *call = &g_array_index(calls, Call, j);
            if (call->caller == target || estimate->next_calls[call->caller])
                continue;
            estimate->next_calls[call->caller] = call;
            g_array_append_val(reached, call->caller);
        }
    }
}

/* Extends a portion's path to another member of its cycle, by the fewest calls. */
static guint cross_cycle(Estimate *estimate, const Portion *portion, ProfileId entry)
{
    if (estimate->searched != portion->function)
        search_cycle(estimate, portion->function);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(ProfileId));
    for (const Call *call = estimate->next_calls[entry]; call; call = estimate->next_calls[call->callee])
        g_array_append_val(frames, call->frame);
    guint link = portion->link;
    for (guint i = frames->len; i-- > 0;)
        link = add_link(estimate, g_array_index(frames, ProfileId, i), link);
    return link;
}

static void pass_on(Estimate *estimate, Portion *portion, Call *call, uint64_t ns)
{
    guint link = portion->function == call->callee ? portion->link : cross_cycle(estimate, portion, call->callee);
    Portion piece = {call->caller, add_link(estimate, call->frame, link), ns};
    append_to(&estimate->components[estimate->component_of[call->caller]].portions, &piece, sizeof piece);
    portion->ns -= ns;
    call->owed_ns -= ns;
}

static uint64_t share_of(uint64_t ns, uint64_t part, uint64_t whole)
{
    return (unsigned __int128)ns * part / whole;
}

static int compare_calls(gconstpointer a, gconstpointer b)
{
    uint64_t left = ((const Call *)a)->calls, right = ((const Call *)b)->calls;
    return (left < right) - (left > right);
}

static int compare_functions(gconstpointer a, gconstpointer b)
{
    ProfileId left = ((const Portion *)a)->function, right = ((const Portion *)b)->function;
    return (left > right) - (left < right);
}

/* Returns the number of calls. */
static uint64_t reckon_debts(const GArray *portions, GArray *calls)
{
    uint64_t all_ns = 0, all_calls = 0, calls_so_far = 0;
    for (guint i = 0; i < portions->len; i++)
        all_ns += g_array_index(portions, Portion, i).ns;
    for (guint i = 0; i < calls->len; i++)
        all_calls += g_array_index(calls, Call, i).calls;
    for (guint i = 0; i < calls->len; i++) {
        Call *call = &g_array_index(calls, Call, i);
        call->owed_ns =
            share_of(all_ns, calls_so_far + call->calls, all_calls) - share_of(all_ns, calls_so_far, all_calls);
        calls_so_far += call->calls;
    }
    return all_calls;
}

static void share_out(Estimate *estimate, GArray *portions, GArray *calls)
{
    g_array_sort(portions, compare_functions);
    uint64_t all_calls = reckon_debts(portions, calls);
    for (guint i = 0; i < portions->len; i++) {
        Portion *portion = &g_array_index(portions, Portion, i);
        uint64_t ns = portion->ns;
        for (guint j = 0; j < calls->len; j++) {
            uint64_t piece_ns = share_of(ns, g_array_index(calls, Call, j).calls, all_calls);
            if (MIN(piece_ns, portion->ns - piece_ns) < estimate->finest_ns)
                break;
            pass_on(estimate, portion, &g_array_index(calls, Call, j), piece_ns);
        }
    }
    for (guint i = 0, j = 0; i < portions->len && j < calls->len;) {
        Portion *portion = &g_array_index(portions, Portion, i);
        Call *call = &g_array_index(calls, Call, j);
        if (portion->ns && call->owed_ns)
            pass_on(estimate, portion, call, MIN(portion->ns, call->owed_ns));
        i += !portion->ns;
        j += !call->owed_ns;
    }
}

/* A portion that has reached the outermost caller, or is too deep, becomes a sample. Self time is shared out apart from
 * that of callees, since an arc shows each. */
static void settle(Estimate *estimate, Component *component, ProfileId truncated)
{
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(Portion));
    g_autoptr(GArray) inherited = g_array_new(FALSE, FALSE, sizeof(Portion));
    for (guint i = 0; i < component->portions->len; i++) {
        Portion portion = g_array_index(component->portions, Portion, i);
        guint depth = g_array_index(estimate->links, Link, portion.link).depth;
        if (component->calls && depth < MAX_DEPTH) {
            g_array_append_val(depth == 1 ? own : inherited, portion);
            continue;
        }
        portion.link = component->calls ? add_link(estimate, truncated, portion.link) : portion.link;
        add_sample(estimate, portion);
    }
    if (!component->calls)
        return;
    g_array_sort(component->calls, compare_calls);
    share_out(estimate, own, component->calls);
    share_out(estimate, inherited, component->calls);
}

static ProfileId function_in(const Estimate *estimate, ProfileId frame)
{
    return stack_editor_outermost(estimate->editor, frame).function;
}

static void enter_calls(Estimate *estimate, guint functions)
{
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(GraphEdge));
    PROFILE_FOR_EACH (CallCountRow, row, estimate->profile, TABLE_CALL_COUNT)
        g_array_append_val(edges,
                           ((GraphEdge){function_in(estimate, row->caller), function_in(estimate, row->callee)}));
    estimate->component_of = graph_components(functions, edges);
    PROFILE_FOR_EACH (CallCountRow, row, estimate->profile, TABLE_CALL_COUNT) {
        Call call = {function_in(estimate, row->caller), function_in(estimate, row->callee), row->caller, row->count,
                     0};
        guint component = estimate->component_of[call.callee];
        bool is_inner = estimate->component_of[call.caller] == component;
        append_to(is_inner ? &estimate->inner_calls[call.callee] : &estimate->components[component].calls, &call,
                  sizeof call);
    }
}

/* One portion for each stack. */
static void take_samples(Estimate *estimate)
{
    Profile *profile = estimate->profile;
    g_autofree uint64_t *stack_ns = g_new0(uint64_t, profile_count(profile, TABLE_STACK) + 1);
    uint64_t all_ns = 0;
    PROFILE_FOR_EACH (SampleRow, sample, profile, TABLE_SAMPLE)
        stack_ns[sample->stack] += sample->weight_ns;
    PROFILE_FOR_EACH (StackRow, stack, profile, TABLE_STACK) {
        Portion portion = {function_in(estimate, stack->frame), add_link(estimate, stack->frame, 0),
                           stack_ns[stack->id]};
        append_to(&estimate->components[estimate->component_of[portion.function]].portions, &portion, sizeof portion);
        all_ns += portion.ns;
    }
    estimate->finest_ns = all_ns / FINEST_SHARE + 1;
    g_array_set_size(profile->tables[TABLE_SAMPLE], 0);
}

void estimate_callers(Profile *profile)
{
    guint functions = profile_count(profile, TABLE_FUNCTION) + 1;
    g_autoptr(GArray) links = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Link)), 1);
    g_autoptr(GArray) reached = g_array_new(FALSE, FALSE, sizeof(ProfileId));
    g_autofree Component *components = g_new0(Component, functions);
    g_autofree GArray **inner_calls = g_new0(GArray *, functions);
    g_autofree const Call **next_calls = g_new0(const Call *, functions);
    Estimate estimate = {.profile = profile,
                         .editor = stack_editor_create(profile),
                         .links = links,
                         .components = components,
                         .inner_calls = inner_calls,
                         .next_calls = next_calls,
                         .reached = reached};
    ProfileId truncated = stack_editor_label(estimate.editor, LABEL_TRUNCATED);
    enter_calls(&estimate, functions);
    take_samples(&estimate);
    /* Callees come first. */
    for (Component *component = components; component < components + functions; component++) {
        if (component->portions)
            settle(&estimate, component, truncated);
        g_clear_pointer(&component->portions, g_array_unref);
        g_clear_pointer(&component->calls, g_array_unref);
    }
    for (guint i = 0; i < functions; i++)
        g_clear_pointer(&inner_calls[i], g_array_unref);
    g_free(estimate.component_of);
    stack_editor_destroy(estimate.editor);
}
