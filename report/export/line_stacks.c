#include "report/export/line_stacks.h"

#include "report/export/word_table.h"
#include "report/tally.h"

/* Saves walking a profile's stack for each of its samples. */
typedef struct {
    const CallNode *node;
    uintptr_t stack_id;
    LineStack *stack;
} Known;

static LineStack *find_stack(LineStacks *stacks, const Tally *tally, const CallNode *leaf, ProfileId stack_id)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new(), path = g_ptr_array_new(), places = g_ptr_array_new();
    for (const CallNode *node = leaf; node->function; node = node->parent)
        g_ptr_array_add(nodes, (gpointer)node);
    for (guint i = nodes->len; i-- > 0;)
        g_ptr_array_add(path, ((const CallNode *)nodes->pdata[i])->function);
    line_times_locate(tally->analysis->lines, tally->profile, tally->analysis->table, tally->folder, stack_id, path,
                      places);

    LineStack *stack = NULL;
    for (guint i = 0; i < nodes->len; i++) {
        LineStack key = {.node = nodes->pdata[nodes->len - 1 - i],
                         .caller = stack,
                         .place = i < places->len ? places->pdata[i] : NULL};
        stack = word_table_intern(stacks->stacks_by_key, &key, sizeof key, stacks->stacks);
    }
    g_assert(stack);
    return stack;
}

static void add_time(LineStacks *stacks, LineStackTime added)
{
    LineStackTime key = {.stack = added.stack, .group = added.group};
    LineStackTime *time = word_table_intern(stacks->times_by_key, &key, sizeof key, stacks->times);
    time->ns += added.ns;
    time->operations += added.operations;
    time_split_add(&added.stack->total, added.stack->node->function, added.ns);
    added.stack->operations += added.operations;
}

static void on_charge(void *data, Tally *tally, const Charge *charge)
{
    LineStacks *stacks = data;
    Known key = {charge->node, charge->sample ? charge->sample->stack : charge->total ? charge->total->stack : 0, NULL};
    Known *known = word_table_intern(stacks->known_in_profile, &key, sizeof key, NULL);
    if (!known->stack)
        known->stack = find_stack(stacks, tally, charge->node, key.stack_id);
    add_time(stacks,
             (LineStackTime){known->stack, charge->group, charge->ns, charge->total ? charge->total->count : 0});
}

static void on_profile(void *data, G_GNUC_UNUSED Tally *tally)
{
    g_hash_table_remove_all(((LineStacks *)data)->known_in_profile);
}

LineStacks *line_stacks_create(Analysis *analysis)
{
    LineStacks *stacks = g_new(LineStacks, 1);
    *stacks = (LineStacks){
        .analysis = analysis,
        .stacks = g_ptr_array_new(),
        .times = g_ptr_array_new(),
        .stacks_by_key = word_table_create(3),
        .times_by_key = word_table_create(2),
        .known_in_profile = word_table_create(2),
        .rows_by_function = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    analysis->watcher = (TallyWatcher){stacks, on_charge, on_profile};
    return stacks;
}

void line_stacks_destroy(LineStacks *stacks)
{
    g_ptr_array_unref(stacks->stacks);
    g_ptr_array_unref(stacks->times);
    g_hash_table_unref(stacks->stacks_by_key);
    g_hash_table_unref(stacks->times_by_key);
    g_hash_table_unref(stacks->known_in_profile);
    g_hash_table_unref(stacks->rows_by_function);
    g_free(stacks);
}

void line_stacks_finish(LineStacks *stacks)
{
    const GPtrArray *rows = stacks->analysis->lines->rows;
    for (guint i = 0; i < rows->len; i++) {
        const LineTime *row = rows->pdata[i];
        GPtrArray *own = g_hash_table_lookup(stacks->rows_by_function, row->function);
        if (!own)
            g_hash_table_insert(stacks->rows_by_function, (gpointer)row->function, own = g_ptr_array_new());
        g_ptr_array_add(own, (gpointer)row);
    }
    for (guint i = stacks->stacks->len; i-- > 0;) {
        const LineStack *stack = stacks->stacks->pdata[i];
        if (stack->caller)
            time_split_merge(&stack->caller->total, stack->total);
    }
}

const GPtrArray *line_stacks_rows(const LineStacks *stacks, const Function *function)
{
    return g_hash_table_lookup(stacks->rows_by_function, function);
}

const char *line_stacks_file(const LineStacks *stacks, const Function *function)
{
    const GPtrArray *rows = line_stacks_rows(stacks, function);
    for (guint i = 0; !function->file && rows && i < rows->len; i++)
        if (((const LineTime *)rows->pdata[i])->file)
            return ((const LineTime *)rows->pdata[i])->file->path;
    return function->file;
}
