#include "report/text/parts.h"

/* Deeper rows give their depth as a number, or a deep stack would make lines of any length. */
enum { MAX_INDENTED_DEPTH = 40 };

/* Time that is on its way through the call tree, towards the leaves or the root. */
typedef struct {
    const CallNode *node;
    uint64_t ns;
} Strand;

/* A row that is yet to be written. With no function, it stands for `count` that are too small. */
typedef struct {
    const Function *function;
    GArray *strands;
    uint64_t ns;
    guint depth, count;
} Branch;

typedef struct {
    const Page *page;
    bool upwards;
    const uint64_t *totals; /* By node id. */
    GArray *pending;        /* Branches; the last is the next. */
} Tree;

static uint64_t self_of(const Tree *tree, const CallNode *node)
{
    return call_tree_self(tree->page->analysis->paths.tree, node, SHOWN_METRIC);
}

static void add_strand(GArray *strands, const CallNode *node, uint64_t ns)
{
    if (ns)
        g_array_append_val(strands, ((Strand){node, ns}));
}

static int compare_functions(gconstpointer a, gconstpointer b)
{
    unsigned left = ((const Strand *)a)->node->function->index, right = ((const Strand *)b)->node->function->index;
    return (left > right) - (left < right);
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    const Branch *left = a, *right = b;
    return (left->ns < right->ns) - (left->ns > right->ns);
}

/* One for each function among `strands`, longest first. */
static GArray *bundle(GArray *strands, guint depth)
{
    GArray *branches = g_array_new(FALSE, FALSE, sizeof(Branch));
    Branch *last = NULL;
    g_array_sort(strands, compare_functions);
    for (guint i = 0; i < strands->len; i++) {
        const Strand *strand = &g_array_index(strands, Strand, i);
        if (!last || last->function != strand->node->function) {
            Branch branch = {strand->node->function, g_array_new(FALSE, FALSE, sizeof(Strand)), 0, depth, 1};
            last = &g_array_index(g_array_append_val(branches, branch), Branch, branches->len - 1);
        }
        g_array_append_val(last->strands, *strand);
        last->ns += strand->ns;
    }
    g_array_sort(branches, compare_times);
    return branches;
}

static void push_branches(Tree *tree, GArray *strands, guint depth, double cutoff_percent)
{
    g_autoptr(GArray) branches = bundle(strands, depth);
    Branch rest = {.depth = depth};
    while (branches->len > 0) {
        Branch *least = &g_array_index(branches, Branch, branches->len - 1);
        if (percent(least->ns, tree->page->analysis->total) >= cutoff_percent)
            break;
        rest.ns += least->ns;
        rest.count++;
        g_array_unref(least->strands);
        branches->len--;
    }
    if (rest.count)
        g_array_append_val(tree->pending, rest);
    for (guint i = branches->len; i-- > 0;)
        g_array_append_val(tree->pending, g_array_index(branches, Branch, i));
}

/* A function that calls itself is one row. Returns its self time. */
static uint64_t follow_down(const Tree *tree, Branch *branch, GArray *next, bool *recursive)
{
    uint64_t self_ns = 0;
    for (guint i = 0; i < branch->strands->len; i++) {
        const CallNode *node = g_array_index(branch->strands, Strand, i).node;
        self_ns += self_of(tree, node);
        for (const CallNode *child = node->first_child; child; child = child->next_sibling) {
            *recursive |= child->function == branch->function;
            add_strand(child->function == branch->function ? branch->strands : next, child, tree->totals[child->id]);
        }
    }
    return self_ns;
}

static void follow_up(const Branch *branch, GArray *next, bool *recursive)
{
    for (guint i = 0; i < branch->strands->len; i++) {
        const Strand *strand = &g_array_index(branch->strands, Strand, i);
        const CallNode *caller = strand->node->parent;
        for (; caller->function == branch->function; caller = caller->parent)
            *recursive = true;
        if (caller->function)
            add_strand(next, caller, strand->ns);
    }
}

static void write_row(const Tree *tree, const Branch *branch, const char *self, bool recursive)
{
    const Page *page = tree->page;
    fprintf(page->out, "%6.1f %8s", percent(branch->ns, page->analysis->total), figure_seconds(page, branch->ns).text);
    if (!tree->upwards)
        fprintf(page->out, " %8s", self);
    fprintf(page->out, "  %*s", 2 * (int)MIN(branch->depth, MAX_INDENTED_DEPTH), "");
    if (branch->depth > MAX_INDENTED_DEPTH)
        fprintf(page->out, "%u: ", branch->depth);
    if (branch->function)
        fprintf(page->out, "%s%s\n", branch->function->name, recursive ? " (recursive)" : "");
    else
        fprintf(page->out, "(%s more)\n", figure_grouped_count(branch->count).text);
}

static void write_branch(Tree *tree, Branch branch)
{
    if (!branch.function) {
        write_row(tree, &branch, "", false);
        return;
    }
    g_autoptr(GArray) next = g_array_new(FALSE, FALSE, sizeof(Strand));
    bool recursive = false;
    uint64_t self_ns = 0;
    if (tree->upwards)
        follow_up(&branch, next, &recursive);
    else
        self_ns = follow_down(tree, &branch, next, &recursive);
    write_row(tree, &branch, figure_seconds(tree->page, self_ns).text, recursive);
    push_branches(tree, next, branch.depth + 1, tree->page->choices->cutoff_percent);
    g_array_unref(branch.strands);
}

static void push_roots(Tree *tree, const PartChoice *part)
{
    const Analysis *analysis = tree->page->analysis;
    g_autoptr(GArray) strands = g_array_new(FALSE, FALSE, sizeof(Strand));
    g_autofree bool *named = g_new(bool, analysis->functions->len + 1);
    for (guint i = 0; i < analysis->functions->len; i++)
        named[i + 1] = part_names(part, analysis->functions->pdata[i], NULL, 0);
    for (const CallNode *node = NULL; (node = call_tree_next(analysis->paths.tree, node));) {
        if (!part->only && tree->upwards)
            add_strand(strands, node, self_of(tree, node));
        else if (part->only ? named[node->function->index] && !node->recursive : !node->parent->function)
            add_strand(strands, node, tree->totals[node->id]);
    }
    push_branches(tree, strands, 0, part->only ? 0 : tree->page->choices->cutoff_percent);
}

void write_tree(const Page *page, TextPart part)
{
    g_autofree uint64_t *totals = call_tree_totals(page->analysis->paths.tree, SHOWN_METRIC);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Branch));
    Tree tree = {page, part == PART_BOTTOM_UP, totals, pending};
    push_roots(&tree, &page->choices->parts[part]);
    if (pending->len == 0)
        return;
    fprintf(page->out,
            tree.upwards ? "\nBottom-up tree%s:\n%% time  seconds  name, then its callers\n"
                         : "\nTop-down tree%s:\n%% time    total     self  name, then its callees\n",
            page_estimate_mark(page));
    while (pending->len > 0)
        write_branch(&tree, g_array_index(pending, Branch, --pending->len));
    write_explanation(page, part);
}
