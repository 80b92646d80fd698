#include "report/tree/call_tree.h"

#include "base/word_table.h"

/* Nearly all nodes have so few children that their list is searched faster than a hash table. */
enum { FEW_CHILDREN = 4, NODES_PER_BLOCK = 1024 };

struct CallTree {
    GPtrArray *blocks; /* Of nodes, which never move. */
    guint size;
    GHashTable *crowded_nodes; /* Nodes with many siblings, by location and parent. */
    GPtrArray *columns;        /* Operations, and then each metric: the values by id, up to the last that is set. */
};

static CallNode *add_node(CallTree *tree, CallNode node)
{
    if (tree->size % NODES_PER_BLOCK == 0)
        g_ptr_array_add(tree->blocks, g_new(CallNode, NODES_PER_BLOCK));
    node.id = tree->size++;
    return memcpy(call_tree_node(tree, node.id), &node, sizeof node);
}

CallTree *call_tree_create(void)
{
    CallTree *tree = g_new(CallTree, 1);
    *tree = (CallTree){g_ptr_array_new_with_free_func(g_free), 0, word_table_create_borrowing(2),
                       g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    add_node(tree, (CallNode){0});
    return tree;
}

void call_tree_destroy(CallTree *tree)
{
    if (!tree)
        return;
    g_ptr_array_unref(tree->blocks);
    g_hash_table_unref(tree->crowded_nodes);
    g_ptr_array_unref(tree->columns);
    g_free(tree);
}

guint call_tree_size(const CallTree *tree)
{
    return tree->size;
}

CallNode *call_tree_node(const CallTree *tree, guint id)
{
    return (CallNode *)tree->blocks->pdata[id / NODES_PER_BLOCK] + id % NODES_PER_BLOCK;
}

static CallNode *find_child(const CallTree *tree, CallNode *parent, const Location *location)
{
    if (parent->children > FEW_CHILDREN)
        return g_hash_table_lookup(tree->crowded_nodes, &(CallNode){.location = location, .parent = parent});
    CallNode *child = parent->first_child;
    while (child && child->location != location)
        child = child->next_sibling;
    return child;
}

CallNode *call_tree_child(CallTree *tree, CallNode *parent, const Location *location)
{
    CallNode *child = find_child(tree, parent, location);
    if (child)
        return child;
    child = parent->first_child = add_node(
        tree, (CallNode){location, parent, .next_sibling = parent->first_child, .function = location->function});
    if (parent->children > FEW_CHILDREN)
        g_hash_table_add(tree->crowded_nodes, child);
    else if (++parent->children > FEW_CHILDREN)
        for (CallNode *sibling = child; sibling; sibling = sibling->next_sibling)
            g_hash_table_add(tree->crowded_nodes, sibling);
    return child;
}

void call_tree_add(CallTree *tree, const CallNode *node, guint metric, uint64_t value)
{
    guint position = metric + 1;
    if (!value)
        return;
    while (tree->columns->len <= position)
        g_ptr_array_add(tree->columns, g_array_new(FALSE, TRUE, sizeof(uint64_t)));
    GArray *column = tree->columns->pdata[position];
    if (column->len <= node->id)
        g_array_set_size(column, node->id + 1);
    g_array_index(column, uint64_t, node->id) += value;
}

uint64_t call_tree_self(const CallTree *tree, const CallNode *node, guint metric)
{
    const GArray *column = metric + 1 < tree->columns->len ? tree->columns->pdata[metric + 1] : NULL;
    return column && node->id < column->len ? g_array_index(column, uint64_t, node->id) : 0;
}

uint64_t *call_tree_totals(const CallTree *tree, guint metric)
{
    uint64_t *totals = g_new0(uint64_t, tree->size);
    for (guint id = tree->size; --id > 0;) {
        const CallNode *node = call_tree_node(tree, id);
        totals[id] += call_tree_self(tree, node, metric);
        totals[node->parent->id] += totals[id];
    }
    return totals;
}

void call_tree_prune(CallTree *tree, guint metric)
{
    for (guint id = tree->size; id-- > 0;) {
        CallNode *node = call_tree_node(tree, id);
        for (CallNode **link = &node->first_child; *link;)
            if ((*link)->pruned)
                *link = (*link)->next_sibling;
            else
                link = &(*link)->next_sibling;
        node->pruned =
            !node->first_child && !call_tree_self(tree, node, metric) && !call_tree_self(tree, node, OPERATIONS);
    }
}

static bool is_by_function(const CallTree *tree)
{
    for (guint id = 1; id < tree->size; id++) {
        const Location *location = call_tree_node(tree, id)->location;
        if (location->line || location->system_call || location->code.owner)
            return false;
    }
    return true;
}

CallPaths call_paths_of(Pool *pool, CallTree *tree, LocationTable *locations)
{
    if (is_by_function(tree))
        return (CallPaths){.tree = tree};
    CallPaths paths = {POOL_OWN(pool, call_tree_create(), call_tree_destroy), POOL_NEW(pool, CallNode *, tree->size)};
    paths.nodes[0] = call_tree_node(paths.tree, 0);
    for (guint id = 1; id < tree->size; id++) {
        const CallNode *node = call_tree_node(tree, id);
        if (node->pruned)
            continue;
        paths.nodes[id] =
            call_tree_child(paths.tree, paths.nodes[node->parent->id], location_of_function(locations, node->function));
        for (guint metric = OPERATIONS; metric + 1 < tree->columns->len; metric++)
            call_tree_add(paths.tree, paths.nodes[id], metric, call_tree_self(tree, node, metric));
    }
    return paths;
}

const CallNode *call_tree_next(const CallTree *tree, const CallNode *node)
{
    node = node ? node : call_tree_node(tree, 0);
    if (node->first_child)
        return node->first_child;
    while (node && !node->next_sibling)
        node = node->parent;
    return node ? node->next_sibling : NULL;
}
