#include "report/export/line_stacks.h"

#include "base/word_table.h"
#include "report/tree/sample_paths.h"

/* Saves walking a profile's stack for each of its samples. */
typedef struct {
    const CallNode *node;
    uintptr_t stack_id;
    LineStack *stack;
} Known;

/* A function that a stack's extension adds to a path. */
typedef struct {
    const CallNode *node;
    ProfileId stack_id;
    guint position;
} Step;

static LineStack *intern_stack(LineStacks *stacks, const CallNode *node, LineStack *caller, const LineTime *place)
{
    LineStack key = {.node = node, .caller = caller, .place = place};
    return word_table_intern(stacks->stacks_by_key, &key, sizeof key, stacks->stacks);
}

static LineStack *find_whole(LineStacks *stacks, const Tally *tally, const CallNode *leaf, ProfileId stack_id,
                             bool goes_on)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new(), path = g_ptr_array_new(), places = g_ptr_array_new();
    for (const CallNode *node = leaf; node->function; node = node->parent)
        g_ptr_array_add(nodes, (gpointer)node);
    for (guint i = nodes->len; i-- > 0;)
        g_ptr_array_add(path, ((const CallNode *)nodes->pdata[i])->function);
    line_paths_locate(tally->lines, stack_id, path, goes_on, places);

    LineStack *stack = NULL;
    for (guint i = 0; i < nodes->len; i++)
        stack = intern_stack(stacks, nodes->pdata[nodes->len - 1 - i], stack, places->pdata[i]);
    g_assert(stack);
    return stack;
}

/* For a sample that extends its base. A label has no place where a path ends with it. */
static LineStack *find_from_callers(LineStacks *stacks, const Tally *tally, const CallNode *node, ProfileId stack_id)
{
    if (!stacks->callers)
        stacks->callers = g_new0(LineStack *, profile_count(tally->profile, TABLE_STACK) + 1);
    if (stacks->callers[stack_id] && node->function->module)
        return stacks->callers[stack_id];
    GArray *steps = g_array_set_size(stacks->steps, 0);
    do {
        for (guint i = stack_folder_extension(tally->folder, stack_id).count; i-- > 0; node = node->parent)
            g_array_append_val(steps, ((Step){node, stack_id, i}));
        stack_id = stack_folder_base(tally->folder, stack_id);
    } while (!stacks->callers[stack_id] && stack_folder_base(tally->folder, stack_id));
    if (!stacks->callers[stack_id])
        stacks->callers[stack_id] = find_whole(stacks, tally, node, stack_id, true);

    LineStack *stack = stacks->callers[stack_id];
    for (guint i = steps->len; i-- > 0;) {
        Step step = g_array_index(steps, Step, i);
        bool has_place = i > 0 || step.node->function->module;
        stack = intern_stack(stacks, step.node, stack,
                             has_place ? line_paths_extension_row(tally->lines, step.stack_id, step.position) : NULL);
        stacks->callers[step.stack_id] = has_place ? stack : NULL;
    }
    return stack;
}

static LineStack *find_stack(LineStacks *stacks, const Tally *tally, const Charge *charge)
{
    if (charge->sample && sample_extends_base(tally, charge->sample))
        return find_from_callers(stacks, tally, charge->node, charge->sample->stack);
    Known key = {charge->node, charge->sample ? charge->sample->stack : charge->total ? charge->total->stack : 0, NULL};
    Known *known = word_table_intern(stacks->known_in_profile, &key, sizeof key, NULL);
    if (!known->stack)
        known->stack = find_whole(stacks, tally, charge->node, key.stack_id, false);
    return known->stack;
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
    add_time(data, (LineStackTime){find_stack(data, tally, charge), charge->group, charge->ns,
                                   charge->total ? charge->total->count : 0});
}

static void on_profile(void *data, G_GNUC_UNUSED Tally *tally)
{
    LineStacks *stacks = data;
    g_hash_table_remove_all(stacks->known_in_profile);
    g_clear_pointer(&stacks->callers, g_free);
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
        .steps = g_array_new(FALSE, FALSE, sizeof(Step)),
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
    g_array_unref(stacks->steps);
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
