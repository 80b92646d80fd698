#include "report/passes/estimated_callers.h"

#include "base/graph_components.h"
#include "report/passes/cycle_ways.h"
#include "report/passes/stack_editor.h"

/* A graph has exponentially many paths. A portion is divided among all callers only while each piece is this share of
 * the run or more; smaller ones go whole to whichever caller is still owed time, which keeps every arc's sum. */
enum { FINEST_SHARE = 20000, MAX_DEPTH = 1024 };

typedef struct {
    ProfileId frame;
    guint inner; /* The link of its callee, or 0. */
    guint depth;
    guint way; /* If not 0, it stands for the frames of this way across a cycle. */
} Link;

/* A link whose way is yet to be found. The next link is its caller's. */
typedef struct {
    ProfileId from, to;
    guint link;
} Crossing;

/* Time on its way from a sample to the outermost caller. */
typedef struct {
    ProfileId function; /* The function that it has reached. */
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
    GArray *calls; /* The calls into it from outside. */
} Component;

typedef struct {
    Profile *profile;
    StackEditor *editor;
    GArray *links;
    guint *component_of; /* By function. */
    Component *components;
    uint64_t finest_ns;

    CycleWays *ways;
    GArray *crossings;
    GHashTable *way_stacks; /* (stack, way) -> that stack with the way's frames added */
    GArray *pending_ways;
} Estimate;

static void append_to(GArray **array, const void *element, guint size)
{
    *array = g_array_append_vals(*array ? *array : g_array_new(FALSE, FALSE, size), element, 1);
}

static guint add_link(Estimate *estimate, ProfileId frame, guint inner)
{
    Link link = {frame, inner, g_array_index(estimate->links, Link, inner).depth + 1, 0};
    return g_array_append_val(estimate->links, link)->len - 1;
}

static ProfileId push_way(Estimate *estimate, ProfileId start, guint way)
{
    GArray *pending = g_array_set_size(estimate->pending_ways, 0);
    ProfileId stack = 0;
    for (; way && !(stack = GPOINTER_TO_UINT(g_hash_table_lookup(estimate->way_stacks, PAIR_KEY(start, way))));
         way = cycle_ways_get(estimate->ways, way).outer)
        g_array_append_val(pending, way);
    stack = stack ? stack : start;
    for (guint i = pending->len; i-- > 0;) {
        way = g_array_index(pending, guint, i);
        stack = stack_editor_push(estimate->editor, stack, cycle_ways_get(estimate->ways, way).frame);
        g_hash_table_insert(estimate->way_stacks, PAIR_KEY(start, way), NUMBER_KEY(stack));
    }
    return stack;
}

static void add_sample(Estimate *estimate, Portion portion)
{
    SampleRow sample = {profile_count(estimate->profile, TABLE_SAMPLE) + 1, .thread = 1, .weight_ns = portion.ns};
    for (Link link = {.inner = portion.link}; link.inner;) {
        link = g_array_index(estimate->links, Link, link.inner);
        sample.stack = link.way ? push_way(estimate, sample.stack, link.way)
                                : stack_editor_push(estimate->editor, sample.stack, link.frame);
    }
    g_array_append_val(estimate->profile->tables[TABLE_SAMPLE], sample);
}

static int compare_crossings(gconstpointer a, gconstpointer b)
{
    ProfileId left = ((const Crossing *)a)->from, right = ((const Crossing *)b)->from;
    return (left > right) - (left < right);
}

/* Finds the ways of all pending crossings together, so that a cycle is searched once for each entry function. */
static void find_ways(Estimate *estimate)
{
    g_array_sort(estimate->crossings, compare_crossings);
    for (guint i = 0; i < estimate->crossings->len; i++) {
        Crossing crossing = g_array_index(estimate->crossings, Crossing, i);
        Link *link = &g_array_index(estimate->links, Link, crossing.link);
        link->way = cycle_ways_find(estimate->ways, crossing.from, crossing.to);
        link[0].depth += cycle_ways_get(estimate->ways, link->way).length - 1;
        link[1].depth = link[0].depth + 1;
    }
    g_array_set_size(estimate->crossings, 0);
}

static void pass_on(Estimate *estimate, Portion *portion, Call *call, uint64_t ns)
{
    guint link = portion->link;
    if (portion->function != call->callee) {
        link = add_link(estimate, 0, link);
        g_array_append_val(estimate->crossings, ((Crossing){call->callee, portion->function, link}));
    }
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

/* Sets the time that each call is owed, in proportion to its count. Returns the sum of the counts. */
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
    find_ways(estimate);
}

static ProfileId function_in(const Estimate *estimate, ProfileId frame)
{
    return profile_frame_outermost(estimate->profile, frame)->function;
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
        if (estimate->component_of[call.caller] == component)
            cycle_ways_add_call(estimate->ways, call.caller, call.callee, call.frame);
        else
            append_to(&estimate->components[component].calls, &call, sizeof call);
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
    if (profile_run(profile)->sampler != SAMPLER_GMON)
        return;
    guint functions = profile_count(profile, TABLE_FUNCTION) + 1;
    g_autoptr(Pool) pool = pool_create();
    Component *components = POOL_NEW(pool, Component, functions);
    Estimate estimate = {.profile = profile,
                         .editor = stack_editor_create(pool, profile),
                         .links = pool_array(pool, sizeof(Link), 1),
                         .components = components,
                         .ways = cycle_ways_create(pool, functions),
                         .crossings = pool_array(pool, sizeof(Crossing), 0),
                         .way_stacks = pool_number_table(pool),
                         .pending_ways = pool_array(pool, sizeof(guint), 0)};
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
    g_free(estimate.component_of);
}
