#include "report/tree/call_walk.h"

CallWalk call_walk_begin(const CallTree *tree, const FunctionTable *functions, guint metric)
{
    return (CallWalk){.node = call_tree_node(tree, 0),
                      .entering = true,
                      .depth = -1,
                      .tree = tree,
                      .metric = metric,
                      .passed_self = g_new0(uint64_t, function_table_all(functions)->len),
                      .rows = g_ptr_array_new()};
}

void call_walk_clear(CallWalk *walk)
{
    g_free(walk->passed_self);
    g_ptr_array_unref(walk->rows);
}

bool call_walk_step(CallWalk *walk)
{
    CallNode *node = walk->node;
    uint64_t self = walk->entering ? call_tree_self(walk->tree, node, walk->metric) : 0;
    if (self) {
        walk->passed += self;
        walk->passed_gpu += node->function->on_gpu ? self : 0;
        walk->passed_self[node->function->number] += self;
    }

    if (walk->entering && node->first_child) {
        walk->node = node->first_child;
        if (++walk->depth == walk->rows->len)
            g_ptr_array_add(walk->rows, NULL);
    } else if (walk->entering) {
        walk->entering = false;
    } else if (node->next_sibling) {
        walk->node = node->next_sibling;
        walk->entering = true;
    } else {
        walk->node = node->parent;
        walk->depth--;
    }
    if (!walk->node->function)
        return false;
    walk->row = &walk->rows->pdata[walk->depth];
    return true;
}

Cost *call_walk_function_costs(const CallTree *tree, const FunctionTable *functions, guint metric)
{
    Cost *costs = g_new0(Cost, function_table_all(functions)->len);
    g_autofree unsigned *nesting = g_new0(unsigned, function_table_all(functions)->len);
    g_auto(CallWalk) walk = call_walk_begin(tree, functions, metric);
    while (call_walk_step(&walk))
        call_walk_measure(&walk, &nesting[walk.node->function->number], &costs[walk.node->function->number]);
    return costs;
}
