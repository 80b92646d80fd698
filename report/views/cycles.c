#include "report/views/cycles.h"

#define NONE G_MAXUINT

typedef struct {
    guint next_edge, parent;
    guint order, lowest; /* From 1, once it is reached. */
} Node;

typedef struct {
    const GArray *edges;
    Node *nodes;
    guint *following; /* By edge: the next from the same node. */
    guint *components;
    GArray *open; /* Nodes that are reached and in no component yet. */
    guint reached, closed;
} Search;

static void reach(Search *search, guint node, guint parent)
{
    search->nodes[node].parent = parent;
    search->nodes[node].order = search->nodes[node].lowest = ++search->reached;
    search->components[node] = NONE;
    g_array_append_val(search->open, node);
}

static void close_component(Search *search, guint first)
{
    for (guint member = NONE; member != first; search->open->len--) {
        member = g_array_index(search->open, guint, search->open->len - 1);
        search->components[member] = search->closed;
    }
    search->closed++;
}

/* Tarjan's method, with no recursion, since a profile decides the depth. */
static void search_from(Search *search, guint at)
{
    reach(search, at, NONE);
    while (at != NONE) {
        Node *node = &search->nodes[at];
        if (node->next_edge == NONE) {
            if (node->lowest == node->order)
                close_component(search, at);
            if ((at = node->parent) != NONE)
                search->nodes[at].lowest = MIN(search->nodes[at].lowest, node->lowest);
            continue;
        }
        guint to = g_array_index(search->edges, GraphEdge, node->next_edge).to;
        node->next_edge = search->following[node->next_edge];
        if (!search->nodes[to].order) {
            reach(search, to, at);
            at = to;
        } else if (search->components[to] == NONE) {
            node->lowest = MIN(node->lowest, search->nodes[to].order);
        }
    }
}

guint *graph_components(guint nodes, const GArray *edges)
{
    g_autofree Node *states = g_new0(Node, nodes);
    g_autofree guint *following = g_new(guint, edges->len);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(guint));
    Search search = {edges, states, following, g_new0(guint, nodes), open, 0, 0};
    for (guint i = 0; i < nodes; i++)
        states[i].next_edge = NONE;
    for (guint i = 0; i < edges->len; i++) {
        Node *from = &states[g_array_index(edges, GraphEdge, i).from];
        following[i] = from->next_edge;
        from->next_edge = i;
    }
    for (guint i = 0; i < nodes; i++)
        if (!states[i].order)
            search_from(&search, i);
    return search.components;
}

static void cycle_destroy(gpointer cycle)
{
    g_ptr_array_unref(((Cycle *)cycle)->members);
    g_free(cycle);
}

static guint *components_by_index(const GPtrArray *functions)
{
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(GraphEdge));
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        for (guint j = 0; j < function->callees->len; j++) {
            GraphEdge edge = {function->index, ((const Arc *)function->callees->pdata[j])->callee->index};
            g_array_append_val(edges, edge);
        }
    }
    return graph_components(functions->len + 1, edges);
}

/* No path can leave a cycle and come back, so its time is that of the arcs that leave, and its members' own. */
static void sum_up(Cycle *cycle, Cycle *const *of_function)
{
    bool all_counted = true;
    for (guint i = 0; i < cycle->members->len; i++) {
        const Function *member = cycle->members->pdata[i];
        cycle->self_ns += member->self_ns;
        cycle->total_ns += member->self_ns;
        cycle->outer_calls += member->calls;
        for (guint j = 0; j < member->callees->len; j++) {
            const Arc *arc = member->callees->pdata[j];
            bool is_inner = of_function[arc->callee->index] == cycle;
            all_counted &= !is_inner || arc->calls;
            cycle->inner_calls += is_inner ? arc->calls : 0;
            cycle->total_ns += is_inner ? 0 : arc->total_ns;
            cycle->gpu_ns += is_inner ? 0 : arc->gpu_ns;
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
