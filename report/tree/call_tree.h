/* The call tree: a node for each path of locations, with a self value in each metric. The rows of a report are views
 * of it. Nothing here recurses, since a profile's stacks may be deeper than gpprof's own. */
#pragma once
#include "report/tree/locations.h"

typedef struct CallNode {
    const Location *location;
    struct CallNode *parent, *first_child, *next_sibling;
    Function *function; /* The location's. NULL at the root, whose children are the outermost functions. */
    guint id;           /* 0 at the root, and greater than its parent's. */
    uint8_t children;   /* private: their number, until they are too many to search as a list */
    bool pruned;
    bool recursive; /* From the call graph: its function is also among its callers. */
} CallNode;

typedef struct CallTree CallTree;

CallTree *call_tree_create(void);
void call_tree_destroy(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_destroy)

/* Ids are below the size. */
guint call_tree_size(const CallTree *tree);
CallNode *call_tree_node(const CallTree *tree, guint id);

/* The child is added if need be. */
CallNode *call_tree_child(CallTree *tree, CallNode *parent, const Location *location);

/* `metric` is an index into the report's metrics, or OPERATIONS for the count of a GPU task's operations. */
#define OPERATIONS G_MAXUINT
void call_tree_add(CallTree *tree, const CallNode *node, guint metric, uint64_t value);
uint64_t call_tree_self(const CallTree *tree, const CallNode *node, guint metric);

/* By id: each node's value with all those below it. The caller frees them. */
uint64_t *call_tree_totals(const CallTree *tree, guint metric);

/* Marks and unlinks the branches that have neither operations nor a value in `metric`. No node may be added after. */
void call_tree_prune(CallTree *tree, guint metric);

/* Call paths: a call tree with each function's locations merged. A tree that is already so is not copied. */
typedef struct {
    CallTree *tree;
    /* private */
    CallNode **nodes;
} CallPaths;

CallPaths call_paths_of(Pool *pool, CallTree *tree, LocationTable *locations);

/* The node of `paths` into which a node of the original tree was merged. */
static inline const CallNode *call_paths_node(const CallPaths *paths, const CallNode *node)
{
    return paths->nodes ? paths->nodes[node->id] : node;
}

/* The node after `node` in depth-first order; the first for NULL, and NULL after the last. */
const CallNode *call_tree_next(const CallTree *tree, const CallNode *node);
