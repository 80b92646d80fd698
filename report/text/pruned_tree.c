#include "base/key_sort.h"
#include "report/text/tree_rows.h"

enum { MOST_ROWS = 16, MOST_NEEDED_ROWS = 12, GPU_ROWS = 3, NO_PARENT = G_MAXUINT };
/* The least shares of a row to try, until the rows that are needed fit. */
static const double LEAST_PERCENTS[] = {2, 3, 4, 6, 8, 12, 18};
/* A host's time can dwarf its kernels', and their launches still matter. */
static const double LEAST_GPU_PERCENT = 0.05;

/* A row is needed if time ends or forks there. Any other row only passes its time on to one callee. */
typedef struct {
    guint parent;
    guint main_children;
    uint64_t in_children; /* The value of those children. */
    guint distance;       /* Calls down to a needed row; 0 if it is one. */
    bool is_main, leads_to_gpu, is_shown;
    bool is_under_users; /* One of its callers is a function of the user's. */
} Mark;

/* The node at or above `caller` that was reached by the same call as `callee` now is, or NULL. */
static CallNode *find_same_call(CallNode *caller, const Function *callee)
{
    CallNode *node = caller;
    while (node->function && (node->function != callee || node->parent->function != caller->function))
        node = node->parent;
    return node->function ? node : NULL;
}

/* Mutual recursion spreads its time over every depth, so that no row would have enough. A path that repeats a call
 * therefore goes back to where it first made it, as though that function had called itself. */
static CallTree *without_cycles(const CallTree *calls)
{
    CallTree *tree = call_tree_create();
    g_autofree CallNode **copies = g_new(CallNode *, call_tree_size(calls));
    copies[0] = call_tree_node(tree, 0);
    for (const CallNode *node = NULL; (node = call_tree_next(calls, node));) {
        CallNode *caller = copies[node->parent->id];
        CallNode *first = node->recursive ? find_same_call(caller, node->function) : NULL;
        bool calls_itself = first && first->parent->function == first->function;
        copies[node->id] = calls_itself ? first : call_tree_child(tree, first ? first : caller, node->location);
        call_tree_add(tree, copies[node->id], SHOWN_METRIC, call_tree_self(calls, node, SHOWN_METRIC));
    }
    return tree;
}

static void find_parents(const GArray *rows, Mark *marks)
{
    for (guint i = 0; i < rows->len; i++) {
        guint parent = i - 1;
        while (parent != NO_PARENT &&
               g_array_index(rows, TreeRow, parent).depth >= g_array_index(rows, TreeRow, i).depth)
            parent = marks[parent].parent;
        marks[i].parent = parent;
    }
}

static uint64_t costliest_first(const void *row, const void *unused G_GNUC_UNUSED)
{
    return ~(*(const TreeRow *const *)row)->value;
}

static void mark_gpu_paths(const GArray *rows, Mark *marks)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    ELEMENT_FOR_EACH (TreeRow, row, rows)
        if (row->function && row->function->on_gpu)
            g_ptr_array_add(tasks, (gpointer)row);
    key_sort_pointers(tasks, costliest_first, NULL);
    for (guint task = 0; task < MIN(tasks->len, GPU_ROWS); task++)
        for (guint i = (TreeRow *)tasks->pdata[task] - &g_array_index(rows, TreeRow, 0); i != NO_PARENT;
             i = marks[i].parent)
            marks[i].leads_to_gpu = true;
}

/* Returns the number of needed rows. Children follow their parents, so they are judged first. */
static guint mark_needed(const GArray *rows, Mark *marks, uint64_t least)
{
    guint needed = 0;
    for (guint i = 0; i < rows->len; i++)
        marks[i] = (Mark){marks[i].parent, .leads_to_gpu = marks[i].leads_to_gpu};
    for (guint i = rows->len; i-- > 0;) {
        const TreeRow *row = &g_array_index(rows, TreeRow, i);
        Mark *mark = &marks[i];
        if (!(mark->is_main = mark->leads_to_gpu || (row->function && row->value >= least)))
            continue;
        mark->is_shown =
            mark->parent == NO_PARENT || mark->main_children != 1 || row->value - mark->in_children >= least;
        mark->distance = mark->is_shown ? 0 : mark->distance;
        needed += mark->is_shown;
        if (mark->parent == NO_PARENT)
            continue;
        marks[mark->parent].main_children++;
        marks[mark->parent].in_children += row->value;
        marks[mark->parent].distance = mark->distance + 1;
    }
    return needed;
}

static bool is_users(const Function *function)
{
    return function->module && !function->nameless && function_owner(function, function->file) == OWNER_USER;
}

/* The room that is left goes to the user's functions before a library's: first to those that begin a branch, since they
 * tell it from its siblings, and then to the nearest callers of needed rows. Of a library that the user calls, only the
 * entry is worth a row. */
static void add_callers(const GArray *rows, Mark *marks, guint shown)
{
    for (guint i = 0; i < rows->len; i++) {
        guint parent = marks[i].parent;
        if (!marks[i].is_main || parent == NO_PARENT)
            continue;
        bool is_entry = is_users(g_array_index(rows, TreeRow, parent).function);
        const Function *function = g_array_index(rows, TreeRow, i).function;
        marks[i].is_under_users = is_entry || marks[parent].is_under_users;
        marks[i].is_main = is_entry || !marks[i].is_under_users || !function->module || is_users(function);
    }
    for (; shown < MOST_ROWS; shown++) {
        guint best = NO_PARENT;
        uint64_t best_key = UINT64_MAX;
        for (guint i = 0; i < rows->len; i++) {
            if (!marks[i].is_main || marks[i].is_shown)
                continue;
            guint distance = marks[marks[i].parent].main_children > 1 ? 0 : marks[i].distance;
            uint64_t key = (uint64_t)!is_users(g_array_index(rows, TreeRow, i).function) << 32 | distance;
            best = key < best_key ? i : best;
            best_key = MIN(key, best_key);
        }
        if (best == NO_PARENT)
            return;
        marks[best].is_shown = true;
    }
}

GArray *pruned_tree_rows(const Analysis *analysis)
{
    double cutoff = analysis->metrics->shown->kept.gpu ? LEAST_GPU_PERCENT : LEAST_PERCENTS[0];
    g_autoptr(CallTree) calls = without_cycles(analysis->paths.tree);
    g_autoptr(GArray) rows = tree_rows(analysis, calls, &(PartChoice){0}, false, cutoff);
    g_autofree Mark *marks = g_new0(Mark, rows->len);
    find_parents(rows, marks);
    mark_gpu_paths(rows, marks);
    guint needed = G_MAXUINT;
    for (size_t i = 0; i < G_N_ELEMENTS(LEAST_PERCENTS) && needed > MOST_NEEDED_ROWS; i++)
        needed = mark_needed(rows, marks, MAX(analysis->total * LEAST_PERCENTS[i] / 100, 1));
    add_callers(rows, marks, needed);

    GArray *pruned = g_array_new(FALSE, FALSE, sizeof(TreeRow));
    for (guint i = 0; i < rows->len; i++) {
        TreeRow *row = &g_array_index(rows, TreeRow, i);
        guint parent = marks[i].parent;
        row->depth = parent == NO_PARENT ? 0 : g_array_index(rows, TreeRow, parent).depth + marks[parent].is_shown;
        row->skips_callers = parent != NO_PARENT && !marks[parent].is_shown;
        if (marks[i].is_shown)
            g_array_append_val(pruned, *row);
    }
    return pruned;
}
