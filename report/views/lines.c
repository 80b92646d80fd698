#include "report/views/lines.h"

#include "base/word_table.h"
#include "report/tree/call_walk.h"

static guint row_hash(gconstpointer data)
{
    const Line *row = data;
    return number_key_hash(NUMBER_KEY(((uintptr_t)row->function * 31 + (uintptr_t)row->file) * 31 + row->line));
}

static gboolean row_equal(gconstpointer a, gconstpointer b)
{
    const Line *left = a, *right = b;
    return left->function == right->function && left->file == right->file && left->line == right->line &&
           left->has_no_samples == right->has_no_samples;
}

static void row_destroy(gpointer data)
{
    Line *row = data;
    g_clear_pointer(&row->calls, g_ptr_array_unref);
    g_free(row);
}

static Line *add_row(Lines *lines, const Line *key, GPtrArray *list)
{
    Line *row = memcpy(g_malloc0(sizeof *row + lines->metrics * sizeof(Cost)), key, sizeof *key);
    g_hash_table_add(lines->rows_by_key, row);
    g_ptr_array_add(list, row);
    return row;
}

Line *lines_row(Lines *lines, const Line *key)
{
    Line *row = g_hash_table_lookup(lines->rows_by_key, key);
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
        from->calls = from->calls ? from->calls : g_ptr_array_new();
        g_ptr_array_add(from->calls, call);
    }
    return call;
}

static void add_self(Line *row, guint metric, uint64_t value)
{
    for (Line *sum = row; sum; sum = sum->in_file)
        sum->cost[metric].self += value;
    if (row->file && metric == SHOWN_METRIC)
        row->file->self += value;
}

void line_add(Line *row, guint metric, uint64_t value)
{
    add_self(row, metric, value);
    for (; row; row = row->in_file)
        row->cost[metric].total += value;
}

static void measure(Lines *lines, const CallTree *tree, const FunctionTable *functions, guint metric)
{
    g_autofree Line **rows = g_new0(Line *, call_tree_size(tree)); /* By node. */
    g_auto(CallWalk) walk = call_walk_begin(tree, functions, metric);
    while (call_walk_step(&walk)) {
        const CallNode *node = walk.node;
        if (walk.entering && !node->function->on_gpu) {
            rows[node->id] = row_at(lines, node->location);
            add_self(rows[node->id], metric, call_tree_self(tree, node, metric));
        }
        if (walk.entering)
            *walk.row = walk.depth ? call_from(lines, rows[node->parent->id], node->function) : NULL;
        LineCall *call = *walk.row;
        if (call)
            call_walk_measure(&walk, &call->nesting, &call->cost[metric]);
        for (Line *row = rows[node->id]; row; row = row->in_file) {
            /* The walk's self cost is of the whole function. */
            Cost passed = {0};
            call_walk_measure(&walk, &row->nesting, &passed);
            row->cost[metric].total += passed.total;
        }
    }
}

Lines *lines_create(const CallTree *tree, const FunctionTable *functions, guint metrics)
{
    Lines *lines = g_new(Lines, 1);
    *lines = (Lines){
        .rows = g_ptr_array_new(),
        .files = g_ptr_array_new(),
        .metrics = metrics,
        .rows_by_key = g_hash_table_new_full(row_hash, row_equal, row_destroy, NULL),
        .calls_by_key = word_table_create(2),
        .by_function = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
    };
    for (guint metric = 0; metric < metrics; metric++)
        measure(lines, tree, functions, metric);
    return lines;
}

void lines_destroy(Lines *lines)
{
    if (!lines)
        return;
    g_ptr_array_unref(lines->rows);
    g_ptr_array_unref(lines->files);
    g_hash_table_unref(lines->rows_by_key);
    g_hash_table_unref(lines->calls_by_key);
    g_ptr_array_unref(lines->by_function);
    g_free(lines);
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

static int compare_files(gconstpointer a, gconstpointer b)
{
    const SourceFile *left = *(SourceFile *const *)a, *right = *(SourceFile *const *)b;
    if (left->self != right->self)
        return left->self > right->self ? -1 : 1;
    return strcmp(left->path, right->path);
}

void lines_finish(Lines *lines, const GPtrArray *shown, const LocationTable *locations)
{
    g_ptr_array_add(lines->by_function, g_ptr_array_new());
    for (guint i = 0; i < shown->len; i++) {
        const Function *function = shown->pdata[i];
        g_ptr_array_add(lines->by_function, g_ptr_array_new());
        if (function->calls && !function->on_gpu)
            add_entries(lines, function, location_of_definition(locations, function));
    }
    g_ptr_array_sort(lines->rows, compare_rows);
    for (guint i = 0; i < lines->rows->len; i++)
        g_ptr_array_add(lines->by_function->pdata[((Line *)lines->rows->pdata[i])->function->index],
                        lines->rows->pdata[i]);
    g_ptr_array_sort(lines->files, compare_files);
    for (guint i = 0; i < lines->files->len; i++)
        g_ptr_array_sort(((SourceFile *)lines->files->pdata[i])->lines, compare_line_numbers);
}

const GPtrArray *lines_of_function(const Lines *lines, const Function *function)
{
    return lines->by_function->pdata[function->index];
}

const char *lines_file_of(const Lines *lines, const Function *function)
{
    const GPtrArray *rows = lines_of_function(lines, function);
    for (guint i = 0; !function->file && i < rows->len; i++)
        if (((const Line *)rows->pdata[i])->file)
            return ((const Line *)rows->pdata[i])->file->path;
    return function->file;
}
