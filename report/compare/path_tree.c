#include "report/compare/path_tree.h"

#include "profile/profile.h"

static guint node_hash(gconstpointer data)
{
    const PathNode *node = data;
    return number_key_hash(NUMBER_KEY((uintptr_t)node->parent * 31 + (uintptr_t)node->function));
}

static gboolean node_equal(gconstpointer a, gconstpointer b)
{
    const PathNode *left = a, *right = b;
    return left->parent == right->parent && left->function == right->function;
}

PathTree *path_tree_create(void)
{
    PathTree *tree = g_new(PathTree, 1);
    *tree = (PathTree){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(node_hash, node_equal)};
    return tree;
}

void path_tree_destroy(PathTree *tree)
{
    if (!tree)
        return;
    g_hash_table_unref(tree->set);
    g_ptr_array_unref(tree->nodes);
    g_free(tree);
}

PathNode *path_tree_node(PathTree *tree, const PathNode *parent, const void *function)
{
    PathNode key = {.parent = parent, .function = function, .number = tree->nodes->len + 1};
    PathNode *node = g_hash_table_lookup(tree->set, &key);
    if (!node) {
        node = g_memdup2(&key, sizeof key);
        g_ptr_array_add(tree->nodes, node);
        g_hash_table_add(tree->set, node);
    }
    return node;
}
