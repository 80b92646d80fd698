#include "report/text/tree_rows.h"

#include "base/key_sort.h"
#include "base/text/figure.h"

/* A part of the shown metric on its way through the call tree, towards the leaves or the root. */
typedef struct {
    const CallNode *node;
    uint64_t value;
} Strand;

/* A row that is yet to be added. With no function, it stands for `count` rows that are too small. */
typedef struct {
    const Function *function;
    GArray *strands;
    uint64_t value;
    guint depth, count;
} Branch;

typedef struct {
    const Analysis *analysis;
    const CallTree *calls;
    bool upwards;
    double cutoff_percent;
    const uint64_t *totals; /* By node id. */
    GArray *rows;
    GArray *pending; /* Branches; the last is the next. */
} Tree;

static uint64_t self_of(const Tree *tree, const CallNode *node)
{
    return call_tree_self(tree->calls, node, SHOWN_METRIC);
}

static void add_strand(GArray *strands, const CallNode *node, uint64_t value)
{
    if (value)
        g_array_append_val(strands, ((Strand){node, value}));
}

static uint64_t function_index(const void *strand, const void *unused G_GNUC_UNUSED)
{
    return ((const Strand *)strand)->node->function->index;
}

static uint64_t largest_first(const void *branch, const void *unused G_GNUC_UNUSED)
{
    return ~((const Branch *)branch)->value;
}

/* A Branch for each function among `strands`, costliest first. */
static GArray *bundle(GArray *strands, guint depth)
{
    GArray *branches = g_array_new(FALSE, FALSE, sizeof(Branch));
    Branch *last = NULL;
    key_sort(strands, function_index, NULL);
    ELEMENT_FOR_EACH (Strand, strand, strands) {
        if (!last || last->function != strand->node->function) {
            Branch branch = {strand->node->function, g_array_new(FALSE, FALSE, sizeof(Strand)), 0, depth, 1};
            last = &g_array_index(g_array_append_val(branches, branch), Branch, branches->len - 1);
        }
        g_array_append_val(last->strands, *strand);
        last->value += strand->value;
    }
    key_sort(branches, largest_first, NULL);
    return branches;
}

static void push_branches(Tree *tree, GArray *strands, guint depth, double cutoff_percent)
{
    g_autoptr(GArray) branches = bundle(strands, depth);
    Branch rest = {.depth = depth};
    while (branches->len > 0) {
        Branch *least = &g_array_index(branches, Branch, branches->len - 1);
        if (percent(least->value, tree->analysis->total) >= cutoff_percent)
            break;
        rest.value += least->value;
        rest.count++;
        g_array_unref(least->strands);
        branches->len--;
    }
    if (rest.count)
        g_array_append_val(tree->pending, rest);
    for (guint i = branches->len; i-- > 0;)
        g_array_append_val(tree->pending, g_array_index(branches, Branch, i));
}

/* A function that calls itself is one row. Returns its self value. */
static uint64_t follow_down(const Tree *tree, Branch *branch, GArray *next, bool *recursive)
{
    uint64_t self = 0;
    for (guint i = 0; i < branch->strands->len; i++) {
        const CallNode *node = g_array_index(branch->strands, Strand, i).node;
        self += self_of(tree, node);
        for (const CallNode *child = node->first_child; child; child = child->next_sibling) {
            *recursive |= child->function == branch->function;
            add_strand(child->function == branch->function ? branch->strands : next, child, tree->totals[child->id]);
        }
    }
    return self;
}

static void follow_up(const Branch *branch, GArray *next, bool *recursive)
{
    ELEMENT_FOR_EACH (Strand, strand, branch->strands) {
        const CallNode *caller = strand->node->parent;
        for (; caller->function == branch->function; caller = caller->parent)
            *recursive = true;
        if (caller->function)
            add_strand(next, caller, strand->value);
    }
}

static void add_branch(Tree *tree, Branch branch)
{
    TreeRow row = {branch.function, branch.value, .depth = branch.depth, .count = branch.count};
    g_autoptr(GArray) next = g_array_new(FALSE, FALSE, sizeof(Strand));
    if (branch.function && tree->upwards)
        follow_up(&branch, next, &row.recursive);
    else if (branch.function)
        row.self = follow_down(tree, &branch, next, &row.recursive);
    g_array_append_val(tree->rows, row);
    push_branches(tree, next, branch.depth + 1, tree->cutoff_percent);
    g_clear_pointer(&branch.strands, g_array_unref);
}

static void push_roots(Tree *tree, const PartChoice *part)
{
    const Analysis *analysis = tree->analysis;
    g_autoptr(GArray) strands = g_array_new(FALSE, FALSE, sizeof(Strand));
    g_autofree bool *named = g_new(bool, analysis->functions->len + 1);
    ARRAY_FOR_EACH (const Function, function, analysis->functions)
        named[function->index] = part_names(part, function, NULL, 0);
    for (const CallNode *node = NULL; (node = call_tree_next(tree->calls, node));) {
        if (!part->only && tree->upwards)
            add_strand(strands, node, self_of(tree, node));
        else if (part->only ? named[node->function->index] && !node->recursive : !node->parent->function)
            add_strand(strands, node, tree->totals[node->id]);
    }
    push_branches(tree, strands, 0, part->only ? 0 : tree->cutoff_percent);
}

GArray *tree_rows(const Analysis *analysis, const CallTree *calls, const PartChoice *part, bool upwards,
                  double cutoff_percent)
{
    g_autofree uint64_t *totals = call_tree_totals(calls, SHOWN_METRIC);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Branch));
    Tree tree = {analysis, calls, upwards, cutoff_percent, totals, g_array_new(FALSE, FALSE, sizeof(TreeRow)), pending};
    push_roots(&tree, part);
    while (pending->len > 0)
        add_branch(&tree, g_array_index(pending, Branch, --pending->len));
    return tree.rows;
}
