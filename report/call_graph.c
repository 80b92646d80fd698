#include "report/call_graph.h"

struct CallGraph {
    CallNode root;
    GHashTable *nodes, *arcs; /* Sets. */
    GHashTable *visits;       /* Function -> Visit, for all that are in the graph */
    GPtrArray *last_path;     /* Its nodes. One path mostly begins as the last did, which saves looking them up. */
};

typedef struct {
    uint64_t all_ns, gpu_ns;
} Elapsed;

/* A function's or arc's time is what the walk of the tree passes between its outermost entry and exit. */
typedef struct {
    unsigned nesting;
    Elapsed entered;
    uint64_t callee_self_ns;
} Visit;

typedef struct {
    Arc arc;
    Visit visit;
} ArcEntry;

/* Nodes and arcs are both known by their first two members. */
static guint pair_hash(gconstpointer data)
{
    uintptr_t pair[2];
    memcpy(pair, data, sizeof pair);
    return number_key_hash(NUMBER_KEY(pair[0] * 31 + pair[1]));
}

static gboolean pair_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, 2 * sizeof(void *)) == 0;
}

CallGraph *call_graph_create(void)
{
    CallGraph *graph = g_new0(CallGraph, 1);
    graph->nodes = g_hash_table_new_full(pair_hash, pair_equal, g_free, NULL);
    graph->arcs = g_hash_table_new_full(pair_hash, pair_equal, g_free, NULL);
    graph->visits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    graph->last_path = g_ptr_array_new();
    return graph;
}

void call_graph_destroy(CallGraph *graph)
{
    if (!graph)
        return;
    g_hash_table_unref(graph->nodes);
    g_hash_table_unref(graph->arcs);
    g_hash_table_unref(graph->visits);
    g_ptr_array_unref(graph->last_path);
    g_free(graph);
}

CallNode *call_graph_add(CallGraph *graph, const GPtrArray *path, uint64_t ns, uint64_t calls)
{
    GPtrArray *last = graph->last_path;
    guint shared = 0;
    while (shared < MIN(path->len, last->len) && ((CallNode *)last->pdata[shared])->function == path->pdata[shared])
        shared++;
    for (guint i = shared; i < last->len; i++)
        ((CallNode *)last->pdata[i])->function->times_on_last_path--;
    g_ptr_array_set_size(last, path->len);

    CallNode *node = shared ? last->pdata[shared - 1] : &graph->root;
    for (guint i = shared; i < path->len; i++) {
        CallNode key = {.function = path->pdata[i], .parent = node, .next_sibling = node->first_child};
        key.recursive = key.function->times_on_last_path++ > 0;
        CallNode *child = node->first_child;
        if (child && child->function != key.function)
            child = g_hash_table_lookup(graph->nodes, &key);
        if (!child) {
            node->first_child = child = g_memdup2(&key, sizeof key);
            g_hash_table_add(graph->nodes, child);
            key.function->depth = MIN(key.function->depth, i);
        }
        last->pdata[i] = node = child;
    }
    node->self_ns += ns;
    node->calls += calls;
    return node;
}

const CallNode *call_graph_next(const CallGraph *graph, const CallNode *node)
{
    if (!node || node->first_child)
        return node ? node->first_child : graph->root.first_child;
    while (node && !node->next_sibling)
        node = node->parent;
    return node ? node->next_sibling : NULL;
}

typedef struct {
    CallGraph *graph;
    Elapsed elapsed;
} Walk;

static ArcEntry *arc_between(CallGraph *graph, Function *caller, Function *callee)
{
    ArcEntry key = {.arc = {.caller = caller, .callee = callee}};
    ArcEntry *entry = g_hash_table_lookup(graph->arcs, &key);
    if (!entry) {
        entry = g_memdup2(&key, sizeof key);
        g_hash_table_add(graph->arcs, entry);
        g_ptr_array_add(key.arc.caller->callees, &entry->arc);
        g_ptr_array_add(key.arc.callee->callers, &entry->arc);
    }
    return entry;
}

static ArcEntry *arc_into(CallGraph *graph, const CallNode *node)
{
    Function *caller = node->parent->function;
    return caller && node->function ? arc_between(graph, caller, node->function) : NULL;
}

void call_graph_add_calls(CallGraph *graph, Function *callee, uint64_t calls)
{
    callee->calls += calls;
    callee->depth = MIN(callee->depth, G_MAXUINT - 1);
    if (!g_hash_table_contains(graph->visits, callee))
        g_hash_table_insert(graph->visits, callee, g_new0(Visit, 1));
}

void call_graph_add_arc(CallGraph *graph, Function *caller, Function *callee, uint64_t calls)
{
    call_graph_add_calls(graph, caller, 0);
    call_graph_add_calls(graph, callee, 0);
    arc_between(graph, caller, callee)->arc.calls += calls;
}

static Visit *visit_of(Walk *walk, Function *function)
{
    Visit *visit = g_hash_table_lookup(walk->graph->visits, function);
    if (!visit)
        g_hash_table_insert(walk->graph->visits, function, visit = g_new0(Visit, 1));
    return visit;
}

static void begin_visit(const Walk *walk, Visit *visit, const Function *function)
{
    if (visit->nesting++ == 0)
        *visit = (Visit){1, walk->elapsed, function->self_ns};
}

static void enter(Walk *walk, const CallNode *node)
{
    Function *function = node->function;
    ArcEntry *entry = arc_into(walk->graph, node);
    begin_visit(walk, visit_of(walk, function), function);
    if (entry) {
        begin_visit(walk, &entry->visit, function);
        entry->arc.calls += node->calls;
    }
    function->self_ns += node->self_ns;
    function->calls += node->calls;
    walk->elapsed.all_ns += node->self_ns;
    walk->elapsed.gpu_ns += function->on_gpu ? node->self_ns : 0;
}

static void leave(Walk *walk, const CallNode *node)
{
    Function *function = node->function;
    Visit *visit = visit_of(walk, function);
    if (--visit->nesting == 0) {
        function->total_ns += walk->elapsed.all_ns - visit->entered.all_ns;
        function->gpu_ns += walk->elapsed.gpu_ns - visit->entered.gpu_ns;
    }
    ArcEntry *entry = arc_into(walk->graph, node);
    if (entry && --entry->visit.nesting == 0) {
        entry->arc.total_ns += walk->elapsed.all_ns - entry->visit.entered.all_ns;
        entry->arc.gpu_ns += walk->elapsed.gpu_ns - entry->visit.entered.gpu_ns;
        entry->arc.self_ns += function->self_ns - entry->visit.callee_self_ns;
    }
}

static int compare_arcs(gconstpointer a, gconstpointer b)
{
    const Arc *left = *(Arc *const *)a, *right = *(Arc *const *)b;
    if (left->total_ns != right->total_ns)
        return left->total_ns > right->total_ns ? -1 : 1;
    if (left->calls != right->calls)
        return left->calls > right->calls ? -1 : 1;
    return left->caller == right->caller ? strcmp(left->callee->name, right->callee->name)
                                         : strcmp(left->caller->name, right->caller->name);
}

static void sort_arcs(gpointer data, gpointer visit, gpointer unused)
{
    (void)visit, (void)unused;
    Function *function = data;
    g_ptr_array_sort(function->callers, compare_arcs);
    g_ptr_array_sort(function->callees, compare_arcs);
}

void call_graph_finish(CallGraph *graph)
{
    Walk walk = {.graph = graph};
    /* No recursion: a profile's stacks may be deeper than gpprof's own. */
    for (const CallNode *node = call_graph_next(graph, NULL), *next; node; node = next) {
        enter(&walk, node);
        next = call_graph_next(graph, node);
        for (const CallNode *done = node; done != (next ? next->parent : &graph->root); done = done->parent)
            leave(&walk, done);
    }
    g_hash_table_foreach(graph->visits, sort_arcs, NULL);
}
