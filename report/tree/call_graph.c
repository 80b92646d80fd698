#include "report/tree/call_graph.h"

/* Nearly all nodes have so few children that their list is searched faster than a hash table. */
enum { FEW_CHILDREN = 4, NODES_PER_BLOCK = 1024 };

struct CallGraph {
    CallNode root;
    GPtrArray *blocks; /* Of nodes. */
    size_t node_count;
    GHashTable *crowded_nodes, *arcs; /* Sets. The first has those with many siblings. */
    GHashTable *visits;               /* Function -> Visit, for all that are in the graph */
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
    Visit visit, *callee_visit;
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
    graph->blocks = g_ptr_array_new_with_free_func(g_free);
    graph->crowded_nodes = g_hash_table_new(pair_hash, pair_equal);
    graph->arcs = g_hash_table_new_full(pair_hash, pair_equal, g_free, NULL);
    graph->visits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return graph;
}

void call_graph_destroy(CallGraph *graph)
{
    if (!graph)
        return;
    g_ptr_array_unref(graph->blocks);
    g_hash_table_unref(graph->crowded_nodes);
    g_hash_table_unref(graph->arcs);
    g_hash_table_unref(graph->visits);
    g_free(graph);
}

static CallNode *find_child(const CallGraph *graph, CallNode *parent, Function *function)
{
    if (parent->children > FEW_CHILDREN)
        return g_hash_table_lookup(graph->crowded_nodes, &(CallNode){.function = function, .parent = parent});
    CallNode *child = parent->first_child;
    while (child && child->function != function)
        child = child->next_sibling;
    return child;
}

static CallNode *add_child(CallGraph *graph, CallNode *parent, Function *function)
{
    size_t position = graph->node_count++ % NODES_PER_BLOCK;
    if (position == 0)
        g_ptr_array_add(graph->blocks, g_new(CallNode, NODES_PER_BLOCK));
    CallNode *child = (CallNode *)graph->blocks->pdata[graph->blocks->len - 1] + position;
    *child = (CallNode){.function = function, .parent = parent, .next_sibling = parent->first_child};
    parent->first_child = child;
    if (parent->children > FEW_CHILDREN)
        g_hash_table_add(graph->crowded_nodes, child);
    else if (++parent->children > FEW_CHILDREN)
        for (CallNode *sibling = child; sibling; sibling = sibling->next_sibling)
            g_hash_table_add(graph->crowded_nodes, sibling);
    function->depth = MIN(function->depth, G_MAXUINT - 1);
    return child;
}

CallNode *call_graph_extend(CallGraph *graph, CallNode *node, FunctionSpan functions)
{
    for (guint i = 0; i < functions.count; i++) {
        CallNode *child = find_child(graph, node, functions.first[i]);
        node = child ? child : add_child(graph, node, functions.first[i]);
    }
    return node;
}

CallNode *call_graph_add(CallGraph *graph, const GPtrArray *path, uint64_t ns, uint64_t calls)
{
    CallNode *node = call_graph_extend(graph, &graph->root, function_span_of(path));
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

static Visit *visit_of(CallGraph *graph, Function *function)
{
    Visit *visit = g_hash_table_lookup(graph->visits, function);
    if (!visit)
        g_hash_table_insert(graph->visits, function, visit = g_new0(Visit, 1));
    return visit;
}

static ArcEntry *arc_between(CallGraph *graph, Function *caller, Function *callee)
{
    ArcEntry *entry = g_hash_table_lookup(graph->arcs, (Function *[]){caller, callee});
    if (!entry) {
        entry = g_new(ArcEntry, 1);
        *entry = (ArcEntry){.arc = {.caller = caller, .callee = callee}, .callee_visit = visit_of(graph, callee)};
        g_hash_table_add(graph->arcs, entry);
        g_ptr_array_add(caller->callees, &entry->arc);
        g_ptr_array_add(callee->callers, &entry->arc);
    }
    return entry;
}

void call_graph_add_calls(CallGraph *graph, Function *callee, uint64_t calls)
{
    callee->calls += calls;
    callee->depth = MIN(callee->depth, G_MAXUINT - 1);
    visit_of(graph, callee);
}

void call_graph_add_arc(CallGraph *graph, Function *caller, Function *callee, uint64_t calls)
{
    call_graph_add_calls(graph, caller, 0);
    call_graph_add_calls(graph, callee, 0);
    arc_between(graph, caller, callee)->arc.calls += calls;
}

typedef struct {
    CallGraph *graph;
    Elapsed elapsed;
    ArcEntry **arcs; /* By depth: that into each node of the present path, or NULL for the first. */
    guint depth;
} Walk;

static void begin_visit(const Walk *walk, Visit *visit, const Function *function)
{
    if (visit->nesting++ == 0)
        *visit = (Visit){1, walk->elapsed, function->self_ns};
}

static void enter(Walk *walk, CallNode *node)
{
    Function *function = node->function;
    ArcEntry *entry = walk->depth ? arc_between(walk->graph, node->parent->function, function) : NULL;
    Visit *visit = entry ? entry->callee_visit : visit_of(walk->graph, function);
    node->recursive = visit->nesting > 0;
    begin_visit(walk, visit, function);
    if (entry) {
        begin_visit(walk, &entry->visit, function);
        entry->arc.calls += node->calls;
    }
    function->depth = MIN(function->depth, walk->depth);
    function->self_ns += node->self_ns;
    function->calls += node->calls;
    walk->elapsed.all_ns += node->self_ns;
    walk->elapsed.gpu_ns += function->on_gpu ? node->self_ns : 0;
    walk->arcs[walk->depth++] = entry;
}

static void leave(Walk *walk, const CallNode *node)
{
    Function *function = node->function;
    ArcEntry *entry = walk->arcs[--walk->depth];
    Visit *visit = entry ? entry->callee_visit : visit_of(walk->graph, function);
    if (--visit->nesting == 0) {
        function->total_ns += walk->elapsed.all_ns - visit->entered.all_ns;
        function->gpu_ns += walk->elapsed.gpu_ns - visit->entered.gpu_ns;
    }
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

static void finish_arcs(gpointer data, gpointer visit, gpointer unused)
{
    (void)visit, (void)unused;
    Function *function = data;
    for (guint i = 0; i < function->callers->len; i++) {
        const Arc *arc = function->callers->pdata[i];
        if (arc->caller == function)
            function->recursive_calls = MIN(arc->calls, function->calls);
    }
    g_ptr_array_sort(function->callers, compare_arcs);
    g_ptr_array_sort(function->callees, compare_arcs);
}

void call_graph_finish(CallGraph *graph)
{
    g_autofree ArcEntry **arcs = g_new0(ArcEntry *, graph->node_count);
    Walk walk = {.graph = graph, .arcs = arcs};
    /* No recursion: a profile's stacks may be deeper than gpprof's own. */
    for (CallNode *node = graph->root.first_child, *next; node; node = next) {
        enter(&walk, node);
        for (next = node->first_child; !next && node->function; node = node->parent) {
            leave(&walk, node);
            next = node->next_sibling;
        }
    }
    g_hash_table_foreach(graph->visits, finish_arcs, NULL);
}
