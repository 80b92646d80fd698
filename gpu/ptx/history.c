#include "gpu/ptx/history.h"

#include <string.h>

/* The jumps form a skew-binary list, so any ancestor is a logarithmic number of steps away. */
typedef struct {
    Stretch parent, jump;
    uint32_t depth;
    Stretch ways_in[2]; /* Of a join. */
} Node;

GArray *history_create(void)
{
    return g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Node)), 1);
}

static const Node *node_of(const GArray *history, Stretch stretch)
{
    return &g_array_index(history, Node, stretch);
}

Stretch history_follow(GArray *history, Stretch before)
{
    const Node *parent = node_of(history, before), *jump = node_of(history, parent->jump);
    bool doubles = parent->depth - jump->depth == jump->depth - node_of(history, jump->jump)->depth;
    Node node = {before, doubles ? jump->jump : before, parent->depth + 1, {0}};
    return g_array_append_val(history, node)->len - 1;
}

static Stretch ancestor_at(const GArray *history, Stretch stretch, uint32_t depth)
{
    for (const Node *node; (node = node_of(history, stretch))->depth > depth;)
        stretch = node_of(history, node->jump)->depth >= depth ? node->jump : node->parent;
    return stretch;
}

bool history_always_precedes(const GArray *history, Stretch earlier, Stretch later)
{
    return earlier == 0 || ancestor_at(history, later, node_of(history, earlier)->depth) == earlier;
}

Stretch history_dominator(const GArray *history, Stretch stretch)
{
    return node_of(history, stretch)->parent;
}

bool history_ways_in(const GArray *history, Stretch stretch, Stretch ways[2])
{
    memcpy(ways, node_of(history, stretch)->ways_in, 2 * sizeof *ways);
    return ways[0] != ways[1];
}

Stretch history_join(GArray *history, Stretch first, Stretch second)
{
    Stretch a = ancestor_at(history, first, node_of(history, second)->depth);
    Stretch b = ancestor_at(history, second, node_of(history, a)->depth);
    while (a != b) {
        const Node *left = node_of(history, a), *right = node_of(history, b);
        bool is_far = left->jump != right->jump;
        a = is_far ? left->jump : left->parent;
        b = is_far ? right->jump : right->parent;
    }
    Stretch joined = history_follow(history, a);
    memcpy(g_array_index(history, Node, joined).ways_in, (Stretch[]){first, second}, 2 * sizeof joined);
    return joined;
}
