#include "base/key_sort.h"
#include "report/text/parts.h"

/* Deeper rows give their depth as a number, or a deep stack would make lines of any length. */
enum { MAX_INDENTED_DEPTH = 40 };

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
    const Page *page;
    bool upwards;
    const uint64_t *totals; /* By node id. */
    TextTable *table;
    GArray *pending; /* Branches; the last is the next. */
} Tree;

static uint64_t self_of(const Tree *tree, const CallNode *node)
{
    return call_tree_self(tree->page->analysis->paths.tree, node, SHOWN_METRIC);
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
        if (percent(least->value, tree->page->analysis->total) >= cutoff_percent)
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

static void add_row(const Tree *tree, const Branch *branch, const char *self, bool recursive)
{
    const Page *page = tree->page;
    bool is_deep = branch->depth > MAX_INDENTED_DEPTH;
    Figure rest =
        branch->function ? BLANK_FIGURE : figure_printf("(%s more)", figure_grouped_count(branch->count).text);
    text_table_add(tree->table, "%.1f\t%s\t%s\t%*s%s%s%s", percent(branch->value, page->analysis->total),
                   figure_value(page, branch->value).text, self, 2 * (int)MIN(branch->depth, MAX_INDENTED_DEPTH), "",
                   figure_count(is_deep ? branch->depth : 0).text, is_deep ? ": " : "", rest.text);
    if (branch->function)
        text_table_name(tree->table, branch->function->name, recursive ? " (recursive)" : "");
}

static void add_branch(Tree *tree, Branch branch)
{
    if (!branch.function) {
        add_row(tree, &branch, "", false);
        return;
    }
    g_autoptr(GArray) next = g_array_new(FALSE, FALSE, sizeof(Strand));
    bool recursive = false;
    uint64_t self = 0;
    if (tree->upwards)
        follow_up(&branch, next, &recursive);
    else
        self = follow_down(tree, &branch, next, &recursive);
    add_row(tree, &branch, figure_value(tree->page, self).text, recursive);
    push_branches(tree, next, branch.depth + 1, tree->page->choices->cutoff_percent);
    g_array_unref(branch.strands);
}

static void push_roots(Tree *tree, const PartChoice *part)
{
    const Analysis *analysis = tree->page->analysis;
    g_autoptr(GArray) strands = g_array_new(FALSE, FALSE, sizeof(Strand));
    g_autofree bool *named = g_new(bool, analysis->functions->len + 1);
    ARRAY_FOR_EACH (const Function, function, analysis->functions)
        named[function->index] = part_names(part, function, NULL, 0);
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
    g_autoptr(TextTable) table = text_table_create("%6s %8s %8s  %s");
    Tree tree = {page, part == PART_BOTTOM_UP, totals, table, pending};
    push_roots(&tree, &page->choices->parts[part]);
    if (pending->len == 0)
        return;
    text_table_head(table, "\n%s tree%s%s:", tree.upwards ? "Bottom-up" : "Top-down", page_estimate_mark(page),
                    page->metric_mark);
    if (tree.upwards)
        text_table_head(table, "%% %s\t%s\t\tname, then its callers", page->heads->share, page->heads->values);
    else
        text_table_head(table, "%% %s\ttotal\tself\tname, then its callees", page->heads->share);
    while (pending->len > 0)
        add_branch(&tree, g_array_index(pending, Branch, --pending->len));
    page_write_table(page, table);
    write_explanation(page, part);
}
