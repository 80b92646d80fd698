#include "report/views/lines.h"

#include "base/pointer_array.h"
#include "base/word_table.h"
#include "report/tree/call_walk.h"

static Line *add_row(Lines *lines, const Line *key, GPtrArray *list)
{
    Line *row = memcpy(g_malloc0(sizeof *row + lines->metrics * sizeof(Cost)), key, sizeof *key);
    g_hash_table_add(lines->rows_by_key, row);
    g_ptr_array_add(list, row);
    return row;
}

Line *lines_find_row(const Lines *lines, const Line *key)
{
    return g_hash_table_lookup(lines->rows_by_key, key);
}

Line *lines_row(Lines *lines, const Line *key)
{
    Line *row = lines_find_row(lines, key);
    if (row)
        return row;
    row = add_row(lines, key, lines->rows);
    if (!key->file)
        return row;
    if (key->file->lines->len == 0)
        g_ptr_array_add(lines->files, key->file);
    const Line sum = {.file = key->file, .line = key->line};
    row->in_file = g_hash_table_lookup(lines->rows_by_key, &sum);
    row->in_file = row->in_file ? row->in_file : add_row(lines, &sum, key->file->lines);
    return row;
}

static Line *row_at(Lines *lines, const Location *location)
{
    return lines_row(lines, &(Line){location->function, location->file, .line = location->line});
}

static LineCall *call_from(Lines *lines, Line *from, const Function *callee)
{
    LineCall *call = g_hash_table_lookup(lines->calls_by_key, (const void *[]){from, callee});
    if (!call) {
        call = g_malloc0(sizeof *call + lines->metrics * sizeof(Cost));
        *call = (LineCall){.from = from, .callee = callee};
        g_hash_table_add(lines->calls_by_key, call);
        from->calls = from->calls ? from->calls : pool_pointers(lines->pool);
        g_ptr_array_add(from->calls, call);
    }
    return call;
}

static void add_self(Line *row, guint metric, uint64_t value)
{
    for (Line *sum = row; sum; sum = sum->in_file)
        sum->cost[metric].self += value;
}

void line_add(Line *row, guint metric, uint64_t value)
{
    add_self(row, metric, value);
    for (; row; row = row->in_file)
        row->cost[metric].total += value;
}

static void measure(Lines *lines, const CallTree *tree, const FunctionTable *functions, guint metric)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new(); /* The row of each node that the walk is in. */
    g_auto(CallWalk) walk = call_walk_begin(tree, functions, metric);
    while (call_walk_step(&walk)) {
        const CallNode *node = walk.node;
        if (walk.entering) {
            Line *row = node->function->on_gpu ? NULL : row_at(lines, node->location);
            if (row)
                add_self(row, metric, call_tree_self(tree, node, metric));
            g_ptr_array_set_size(path, walk.depth);
            g_ptr_array_add(path, row);
            *walk.row = walk.depth ? call_from(lines, path->pdata[walk.depth - 1], node->function) : NULL;
        }
        LineCall *call = *walk.row;
        if (call)
            call_walk_measure(&walk, &call->nesting, &call->cost[metric]);
        for (Line *row = path->pdata[walk.depth]; row; row = row->in_file) {
            /* The walk's self cost is of the whole function. */
            Cost passed = {0};
            call_walk_measure(&walk, &row->nesting, &passed);
            row->cost[metric].total += passed.total;
        }
    }
}

Lines *lines_create(Pool *pool, const CallTree *tree, const FunctionTable *functions, guint metrics)
{
    Lines *lines = POOL_NEW(pool, Lines, 1);
    *lines = (Lines){
        .rows = pool_pointers(pool),
        .files = pool_pointers(pool),
        .pool = pool,
        .metrics = metrics,
        .rows_by_key = pool_table(pool, word_table_create(3)),
        .calls_by_key = pool_table(pool, word_table_create(2)),
        .by_function = pool_pointers(pool),
    };
    for (guint metric = 0; metric < metrics; metric++)
        measure(lines, tree, functions, metric);
    return lines;
}

static void add_entries(Lines *lines, const Function *function, const Location *definition)
{
    for (Line *row = definition ? row_at(lines, definition) : lines_row(lines, &(Line){.function = function}); row;
         row = row->in_file)
        row->entries += function->calls;
}

static int compare_rows(gconstpointer a, gconstpointer b)
{
    const Line *left = *(Line *const *)a, *right = *(Line *const *)b;
    if (left->cost->self != right->cost->self)
        return left->cost->self > right->cost->self ? -1 : 1;
    if (left->function != right->function)
        return left->function->index < right->function->index ? -1 : 1;
    return (left->line > right->line) - (left->line < right->line);
}

static int compare_line_numbers(gconstpointer a, gconstpointer b)
{
    uint32_t left = (*(Line *const *)a)->line, right = (*(Line *const *)b)->line;
    return (left > right) - (left < right);
}

void lines_finish(Lines *lines, const GPtrArray *shown, const LocationTable *locations)
{
    g_ptr_array_add(lines->by_function, pool_pointers(lines->pool));
    ARRAY_FOR_EACH (const Function, function, shown) {
        g_ptr_array_add(lines->by_function, pool_pointers(lines->pool));
        if (function->calls && !function->on_gpu)
            add_entries(lines, function, location_of_definition(locations, function));
    }
    g_ptr_array_sort(lines->rows, compare_rows);
    ARRAY_FOR_EACH (Line, row, lines->rows)
        g_ptr_array_add(lines->by_function->pdata[row->function->index], row);
    ARRAY_FOR_EACH (SourceFile, file, lines->files)
        g_ptr_array_sort(file->lines, compare_line_numbers);
}

const GPtrArray *lines_of_function(const Lines *lines, const Function *function)
{
    return lines->by_function->pdata[function->index];
}

const char *lines_file_of(const Lines *lines, const Function *function)
{
    if (function->file)
        return function->file;
    ARRAY_FOR_EACH (const Line, row, lines_of_function(lines, function))
        if (row->file)
            return row->file->path;
    return NULL;
}
