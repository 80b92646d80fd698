#include "base/graph_components.h"

#define NONE G_MAXUINT

typedef struct {
    guint next_edge, parent;
    guint order, lowest; /* `order` counts from 1, and is 0 until the node is reached. */
} Node;

typedef struct {
    const GArray *edges;
    Node *nodes;
    guint *following; /* By edge: the next edge from the same node. */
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
