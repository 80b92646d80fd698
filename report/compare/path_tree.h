/* Self times by call path, on one side or on two. What stands for a function is the caller's choice. */
#pragma once
#include <glib.h>

typedef struct PathNode {
    const struct PathNode *parent; /* NULL for an outermost function. */
    const void *function;
    guint number; /* From 1, and greater than its parent's. */
    double seconds[2];
} PathNode;

typedef struct {
    GPtrArray *nodes; /* By number. */
    GHashTable *set;  /* private */
} PathTree;

PathTree *path_tree_create(void);
void path_tree_destroy(PathTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathTree, path_tree_destroy)

/* The node of `function` under `parent`, which is added if it is new. */
PathNode *path_tree_node(PathTree *tree, const PathNode *parent, const void *function);
