#include "report/views/call_graph.h"

#include "base/word_table.h"
#include "report/tree/call_walk.h"

struct CallGraph {
    const FunctionTable *functions;
    guint metrics;
    Cost *costs;       /* Of all functions. */
    unsigned *nesting; /* By function number. */
    GHashTable *arcs;  /* A set. */
};

CallGraph *call_graph_create(const CallTree *tree, const FunctionTable *functions, guint metrics)
{
    const GPtrArray *all = function_table_all(functions);
    CallGraph *graph = g_new(CallGraph, 1);
    *graph = (CallGraph){functions, metrics, g_new0(Cost, (size_t)all->len * metrics), g_new0(unsigned, all->len),
                         word_table_create(2)};
    for (guint i = 0; i < all->len; i++)
        ((Function *)all->pdata[i])->cost = graph->costs + (size_t)i * metrics;
    for (guint metric = 0; metric < metrics; metric++) {
        g_auto(CallWalk) walk = call_walk_begin(tree, functions, metric);
        while (call_walk_step(&walk)) {
            const Function *function = walk.node->function;
            call_walk_measure(&walk, &graph->nesting[function->number], &function->cost[metric]);
        }
    }
    return graph;
}

void call_graph_destroy(CallGraph *graph)
{
    if (!graph)
        return;
    g_free(graph->costs);
    g_free(graph->nesting);
    g_hash_table_unref(graph->arcs);
    g_free(graph);
}

static Arc *arc_between(CallGraph *graph, Function *caller, Function *callee)
{
    Arc *arc = g_hash_table_lookup(graph->arcs, (Function *[]){caller, callee});
    if (!arc) {
        arc = g_malloc0(sizeof *arc + graph->metrics * sizeof(Cost));
        *arc = (Arc){.caller = caller, .callee = callee};
        g_hash_table_add(graph->arcs, arc);
        g_ptr_array_add(caller->callees, arc);
        g_ptr_array_add(callee->callers, arc);
    }
    return arc;
}

static void count_node(const CallTree *tree, const CallWalk *walk, Arc *arc)
{
    Function *function = walk->node->function;
    uint64_t operations = call_tree_self(tree, walk->node, OPERATIONS);
    function->depth = MIN(function->depth, walk->depth);
    function->calls += operations;
    if (arc)
        arc->calls += operations;
}

void call_graph_add_paths(CallGraph *graph, const CallTree *tree, guint metrics)
{
    for (guint metric = 0; metric < metrics; metric++) {
        g_auto(CallWalk) walk = call_walk_begin(tree, graph->functions, metric);
        while (call_walk_step(&walk)) {
            CallNode *node = walk.node;
            if (walk.entering)
                *walk.row = walk.depth ? arc_between(graph, node->parent->function, node->function) : NULL;
            Arc *arc = *walk.row;
            if (arc)
                call_walk_measure(&walk, &arc->nesting, &arc->cost[metric]);
            if (walk.entering && metric == 0)
                count_node(tree, &walk, arc);
            unsigned *nesting = &graph->nesting[node->function->number];
            node->recursive = (walk.entering ? (*nesting)++ : --*nesting) > 0;
        }
    }
}

void call_graph_add_calls(Function *callee, uint64_t calls)
{
    callee->calls += calls;
    callee->depth = MIN(callee->depth, NOT_IN_GRAPH - 1);
}

void call_graph_add_arc(CallGraph *graph, Function *caller, Function *callee, uint64_t calls)
{
    call_graph_add_calls(caller, 0);
    call_graph_add_calls(callee, 0);
    arc_between(graph, caller, callee)->calls += calls;
}

static int compare_arcs(gconstpointer a, gconstpointer b)
{
    const Arc *left = *(Arc *const *)a, *right = *(Arc *const *)b;
    if (left->cost->total != right->cost->total)
        return left->cost->total > right->cost->total ? -1 : 1;
    if (left->calls != right->calls)
        return left->calls > right->calls ? -1 : 1;
    return left->caller == right->caller ? strcmp(left->callee->name, right->callee->name)
                                         : strcmp(left->caller->name, right->caller->name);
}

void call_graph_finish(const CallGraph *graph)
{
    const GPtrArray *all = function_table_all(graph->functions);
    for (guint i = 0; i < all->len; i++) {
        Function *function = all->pdata[i];
        const Arc *to_itself = g_hash_table_lookup(graph->arcs, (Function *[]){function, function});
        function->recursive_calls = to_itself ? MIN(to_itself->calls, function->calls) : 0;
        g_ptr_array_sort(function->callers, compare_arcs);
        g_ptr_array_sort(function->callees, compare_arcs);
    }
}
