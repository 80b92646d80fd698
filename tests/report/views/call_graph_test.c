#include <criterion/criterion.h>

#include "report/views/call_graph.h"

enum { FUNCTIONS = 6, PATHS = 300 };

/* What each path contains, counted once however often it recurs there. */
typedef struct {
    uint64_t self[FUNCTIONS], total[FUNCTIONS], arc[FUNCTIONS][FUNCTIONS], arc_self[FUNCTIONS][FUNCTIONS];
} Sums;

static void add_random_path(GRand *random, const Location **locations, CallTree *tree, Sums *sums)
{
    CallNode *node = call_tree_node(tree, 0);
    bool on_path[FUNCTIONS] = {false}, arc_on_path[FUNCTIONS][FUNCTIONS] = {{false}};
    uint64_t ns = g_rand_int_range(random, 1, 1000);
    int leaf = -1, depth = g_rand_int_range(random, 1, 9);
    do {
        int next = g_rand_int_range(random, 0, FUNCTIONS);
        if (leaf >= 0)
            arc_on_path[leaf][next] = true;
        on_path[leaf = next] = true;
        node = call_tree_child(tree, node, locations[next]);
    } while (--depth > 0);
    call_tree_add(tree, node, SHOWN_METRIC, ns);

    sums->self[leaf] += ns;
    for (int caller = 0; caller < FUNCTIONS; caller++) {
        sums->total[caller] += on_path[caller] * ns;
        sums->arc_self[caller][leaf] += arc_on_path[caller][leaf] * ns;
        for (int callee = 0; callee < FUNCTIONS; callee++)
            sums->arc[caller][callee] += arc_on_path[caller][callee] * ns;
    }
}

Test(call_graph, sums_match_a_direct_count_under_any_recursion)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(Pool) pool = pool_create();
    FunctionTable *table = function_table_create(pool);
    LocationTable *location_table = location_table_create(pool, table, BY_FUNCTION);
    g_autoptr(CallTree) tree = call_tree_create();
    const Location *locations[FUNCTIONS];
    Function *functions[FUNCTIONS];
    Sums sums = {0};
    for (int i = 0; i < FUNCTIONS; i++)
        functions[i] = function_table_label_with(table, (Label){LABEL_GPU_FUNCTION, (char[]){'0' + i, '\0'}});
    for (int i = 0; i < FUNCTIONS; i++)
        locations[i] = location_of_function(location_table, functions[i]);
    for (int i = 0; i < PATHS; i++)
        add_random_path(random, locations, tree, &sums);
    CallGraph *graph = call_graph_create(pool, tree, table, 1);
    call_graph_add_paths(graph, tree, 1);
    call_graph_finish(graph);

    for (int i = 0; i < FUNCTIONS; i++) {
        cr_expect_eq(functions[i]->cost->self, sums.self[i]);
        cr_expect_eq(functions[i]->cost->total, sums.total[i]);
        cr_expect_eq(functions[i]->callees->len, FUNCTIONS);
        for (guint j = 0; j < functions[i]->callees->len; j++) {
            const Arc *arc = functions[i]->callees->pdata[j];
            cr_expect_eq(arc->cost->total, sums.arc[i][arc->callee->name[0] - '0']);
            cr_expect_eq(arc->cost->self, sums.arc_self[i][arc->callee->name[0] - '0']);
        }
    }
}
