#include "report/views/call_graph.h"

#include "base/pointer_array.h"
#include "base/word_table.h"
#include "report/tree/call_walk.h"

struct CallGraph {
    const FunctionTable *functions;
    guint metrics;
    GHashTable *arcs; /* A set. */
};

CallGraph *call_graph_create(Pool *pool, const CallTree *tree, const FunctionTable *functions, guint metrics)
{
    ARRAY_FOR_EACH (Function, function, function_table_all(functions))
        function->cost = POOL_NEW(pool, Cost, metrics);
    for (guint metric = 0; metric < metrics; metric++) {
        g_autofree Cost *costs = call_walk_function_costs(tree, functions, metric);
        ARRAY_FOR_EACH (Function, function, function_table_all(functions))
            function->cost[metric] = costs[function->number];
    }
    CallGraph *graph = POOL_NEW(pool, CallGraph, 1);
    *graph = (CallGraph){functions, metrics, pool_table(pool, word_table_create(2))};
    return graph;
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
    g_autofree unsigned *nestings = g_new0(unsigned, function_table_all(graph->functions)->len);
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
            unsigned *nesting = &nestings[node->function->number];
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
    ARRAY_FOR_EACH (Function, function, function_table_all(graph->functions)) {
        const Arc *to_itself = g_hash_table_lookup(graph->arcs, (Function *[]){function, function});
        function->recursive_calls = to_itself ? MIN(to_itself->calls, function->calls) : 0;
        g_ptr_array_sort(function->callers, compare_arcs);
        g_ptr_array_sort(function->callees, compare_arcs);
    }
}
