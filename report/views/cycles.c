#include "report/views/cycles.h"

#include "base/graph_components.h"
#include "base/pointer_array.h"

static void cycle_destroy(gpointer cycle)
{
    g_ptr_array_unref(((Cycle *)cycle)->members);
    g_free(cycle);
}

static guint *components_by_index(const GPtrArray *functions)
{
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(GraphEdge));
    ARRAY_FOR_EACH (const Function, function, functions) {
        ARRAY_FOR_EACH (const Arc, arc, function->callees)
            g_array_append_val(edges, ((GraphEdge){function->index, arc->callee->index}));
    }
    return graph_components(functions->len + 1, edges);
}

/* No path can leave a cycle and come back, so its time is that of the arcs that leave, and its members' own. */
static void sum_up(Cycle *cycle, Cycle *const *of_function)
{
    bool all_counted = true;
    ARRAY_FOR_EACH (const Function, member, cycle->members) {
        cycle->cost.self += member->cost->self;
        cycle->cost.total += member->cost->self;
        cycle->outer_calls += member->calls;
        ARRAY_FOR_EACH (const Arc, arc, member->callees) {
            bool is_inner = of_function[arc->callee->index] == cycle;
            all_counted &= !is_inner || arc->calls;
            cycle->inner_calls += is_inner ? arc->calls : 0;
            cycle->cost.total += is_inner ? 0 : arc->cost->total;
            cycle->cost.gpu += is_inner ? 0 : arc->cost->gpu;
        }
    }
    cycle->inner_calls = all_counted ? cycle->inner_calls : 0;
    cycle->outer_calls = all_counted ? cycle->outer_calls - MIN(cycle->outer_calls, cycle->inner_calls) : 0;
}

Cycles cycles_find(const GPtrArray *functions)
{
    Cycles cycles = {g_ptr_array_new_with_free_func(cycle_destroy), g_new0(Cycle *, functions->len + 1)};
    g_autofree guint *components = components_by_index(functions), *sizes = g_new0(guint, functions->len + 1);
    g_autofree Cycle **of_component = g_new0(Cycle *, functions->len + 1);
    for (guint index = 1; index <= functions->len; index++)
        sizes[components[index]]++;
    for (guint index = 1; index <= functions->len; index++) {
        Cycle **cycle = &of_component[components[index]];
        if (sizes[components[index]] < 2)
            continue;
        if (!*cycle) {
            *cycle = g_memdup2(&(Cycle){.number = cycles.list->len + 1, .members = g_ptr_array_new()}, sizeof(Cycle));
            g_ptr_array_add(cycles.list, *cycle);
        }
        g_ptr_array_add((*cycle)->members, functions->pdata[index - 1]);
        cycles.of_function[index] = *cycle;
    }
    for (guint i = 0; i < cycles.list->len; i++)
        sum_up(cycles.list->pdata[i], cycles.of_function);
    return cycles;
}

void cycles_clear(Cycles *cycles)
{
    g_ptr_array_unref(cycles->list);
    g_free(cycles->of_function);
}
