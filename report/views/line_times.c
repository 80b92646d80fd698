#include "report/views/line_times.h"

#include <sys/stat.h>

#include "base/display_text.h"
#include "base/text_hash.h"

typedef struct {
    SourceFile *file;
    uint32_t line;
} Definition;

static guint row_hash(gconstpointer data)
{
    const LineTime *row = data;
    return number_key_hash(NUMBER_KEY(((uintptr_t)row->function * 31 + (uintptr_t)row->file) * 31 + row->line));
}

static gboolean row_equal(gconstpointer a, gconstpointer b)
{
    const LineTime *left = a, *right = b;
    return left->function == right->function && left->file == right->file && left->line == right->line &&
           left->has_no_samples == right->has_no_samples;
}

static guint call_hash(gconstpointer data)
{
    const LineCall *call = data;
    return number_key_hash(NUMBER_KEY((uintptr_t)call->from * 31 + (uintptr_t)call->callee));
}

static gboolean call_equal(gconstpointer a, gconstpointer b)
{
    const LineCall *left = a, *right = b;
    return left->from == right->from && left->callee == right->callee;
}

void line_time_destroy(LineTime *row)
{
    g_clear_pointer(&row->calls, g_ptr_array_unref);
    g_clear_pointer(&row->stalls, g_ptr_array_unref);
    g_free(row);
}

static void file_destroy(gpointer data)
{
    SourceFile *file = data;
    g_free(file->path);
    g_free(file->raw_path);
    g_free(file->sha256);
    g_free(file->binary);
    g_ptr_array_unref(file->lines);
    g_free(file);
}

LineTimes *line_times_create(const SourceMap *map)
{
    LineTimes *times = g_new(LineTimes, 1);
    *times = (LineTimes){
        .map = map,
        .rows = g_ptr_array_new(),
        .files = g_ptr_array_new(),
        .files_by_path = g_hash_table_new_full(text_hash, g_str_equal, NULL, file_destroy),
        .rows_by_key = g_hash_table_new_full(row_hash, row_equal, (GDestroyNotify)line_time_destroy, NULL),
        .calls_by_key = g_hash_table_new_full(call_hash, call_equal, g_free, NULL),
        .definitions = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .callee_times = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    return times;
}

void line_times_destroy(LineTimes *times)
{
    if (!times)
        return;
    g_ptr_array_unref(times->rows);
    g_ptr_array_unref(times->files);
    g_hash_table_unref(times->files_by_path);
    g_hash_table_unref(times->rows_by_key);
    g_hash_table_unref(times->calls_by_key);
    g_hash_table_unref(times->definitions);
    g_hash_table_unref(times->callee_times);
    g_free(times);
}

SourceFile *line_times_file(const LineTimes *times, const char *path)
{
    return path ? g_hash_table_lookup(times->files_by_path, path) : NULL;
}

bool source_file_is_newer_than_binary(const SourceFile *file)
{
    struct stat source, binary;
    return file->binary && stat(file->raw_path, &source) == 0 && stat(file->binary, &binary) == 0 &&
           source.st_mtime > binary.st_mtime;
}

static SourceFile **index_files(LineTimes *times, const Profile *profile)
{
    SourceFile **files = g_new0(SourceFile *, profile_count(profile, TABLE_SOURCE) + 1);
    PROFILE_FOR_EACH (SourceRow, source, profile, TABLE_SOURCE) {
        g_autofree char *path = display_text(source->path);
        SourceFile *file = g_hash_table_lookup(times->files_by_path, path);
        if (!file) {
            file = g_new(SourceFile, 1);
            *file = (SourceFile){g_steal_pointer(&path), g_strdup(source->path), .lines = g_ptr_array_new()};
            g_hash_table_insert(times->files_by_path, file->path, file);
        }
        if (!file->sha256)
            file->sha256 = g_strdup(source->sha256);
        else if (source->sha256 && !g_str_equal(file->sha256, source->sha256))
            file->sha256[0] = '\0';
        files[source->id] = file;
    }
    return files;
}

SourceFile **line_times_add_profile(LineTimes *times, const Profile *profile, FunctionTable *table)
{
    SourceFile **files = index_files(times, profile);
    PROFILE_FOR_EACH (FunctionRow, row, profile, TABLE_FUNCTION) {
        Definition definition = {files[row->source], row->line};
        if (definition.file && !definition.file->binary)
            definition.file->binary =
                g_strdup(((const ModuleRow *)profile_row(profile, TABLE_MODULE, row->module))->path);
        if (definition.line)
            g_hash_table_insert(times->definitions, function_table_host(table, profile, row->id),
                                g_memdup2(&definition, sizeof definition));
    }
    return files;
}

static LineTime *intern_row(LineTimes *times, LineTime key, GPtrArray *list)
{
    LineTime *row = g_hash_table_lookup(times->rows_by_key, &key);
    if (!row) {
        g_hash_table_add(times->rows_by_key, row = g_memdup2(&key, sizeof key));
        g_ptr_array_add(list, row);
    }
    return row;
}

LineTime *line_times_row(LineTimes *times, const Function *function, SourceFile *file, uint32_t line)
{
    if (!file || !line)
        return intern_row(times, (LineTime){.function = function}, times->rows);
    if (file->lines->len == 0)
        g_ptr_array_add(times->files, file);
    LineTime *row = intern_row(times, (LineTime){.function = function, .file = file, .line = line}, times->rows);
    if (!row->in_file)
        row->in_file = intern_row(times, (LineTime){.file = file, .line = line}, file->lines);
    return row;
}

LineCall *line_times_call(LineTimes *times, LineTime *from, const Function *callee)
{
    LineCall key = {.callee = callee, .from = from}, *call = g_hash_table_lookup(times->calls_by_key, &key);
    if (call)
        return call;
    key.callee_self_ns = g_hash_table_lookup(times->callee_times, callee);
    if (!key.callee_self_ns)
        g_hash_table_insert(times->callee_times, (gpointer)callee, key.callee_self_ns = g_new0(uint64_t, 1));
    g_hash_table_add(times->calls_by_key, call = g_memdup2(&key, sizeof key));
    from->calls = from->calls ? from->calls : g_ptr_array_new();
    g_ptr_array_add(from->calls, call);
    return call;
}

void line_time_add_self(LineTime *row, uint64_t ns)
{
    row->self_ns += ns;
    if (row->in_file) {
        row->in_file->self_ns += ns;
        row->file->self_ns += ns;
    }
}

static void add_site(LineTime *row, const StallSite *site, uint64_t ns)
{
    row->total_ns += ns;
    row->pc_samples += site->samples;
    row->text = row->file ? site->text : NULL;
    stalls_add_all(&row->stalls, site->stalls);
}

static void divide_kernel(LineTimes *times, const Function *kernel)
{
    const TaskDetail *detail = kernel->detail;
    uint64_t samples = 0, given_ns = 0;
    for (guint i = 0; i < detail->sites->len; i++) {
        const StallSite *site = detail->sites->pdata[i];
        samples += site->samples;
        uint64_t ns = (uint64_t)((long double)kernel->self_ns * task_detail_share(detail, samples)) - given_ns;
        given_ns += ns;
        LineTime *row = line_times_row(times, kernel, line_times_file(times, site->file), site->line);
        line_time_add_self(row, ns);
        add_site(row, site, ns);
        if (row->in_file)
            add_site(row->in_file, site, ns);
    }
}

static void add_entries(LineTimes *times, const Function *function)
{
    const Definition *definition = g_hash_table_lookup(times->definitions, function);
    LineTime *row =
        line_times_row(times, function, definition ? definition->file : NULL, definition ? definition->line : 0);
    row->entries = function->calls;
    if (row->in_file)
        row->in_file->entries += function->calls;
}

static int compare_rows(gconstpointer a, gconstpointer b)
{
    const LineTime *left = *(LineTime *const *)a, *right = *(LineTime *const *)b;
    if (left->self_ns != right->self_ns)
        return left->self_ns > right->self_ns ? -1 : 1;
    if (left->function != right->function)
        return left->function->index < right->function->index ? -1 : 1;
    return (left->line > right->line) - (left->line < right->line);
}

static int compare_line_numbers(gconstpointer a, gconstpointer b)
{
    uint32_t left = (*(LineTime *const *)a)->line, right = (*(LineTime *const *)b)->line;
    return (left > right) - (left < right);
}

static int compare_files(gconstpointer a, gconstpointer b)
{
    const SourceFile *left = *(SourceFile *const *)a, *right = *(SourceFile *const *)b;
    if (left->self_ns != right->self_ns)
        return left->self_ns > right->self_ns ? -1 : 1;
    return strcmp(left->path, right->path);
}

/* Labels, copies and the parts of kernels with no PC samples have none of their time on a line. */
static void add_remainders(LineTimes *times, const GPtrArray *functions)
{
    g_autofree uint64_t *placed_ns = g_new0(uint64_t, functions->len + 1);
    for (guint i = 0; i < times->rows->len; i++) {
        const LineTime *row = times->rows->pdata[i];
        placed_ns[row->function->index] += row->self_ns;
    }
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        if (function->self_ns <= placed_ns[function->index])
            continue;
        bool has_no_samples = function->detail && function->detail->yield.missing > 0;
        LineTime *row =
            intern_row(times, (LineTime){.function = function, .has_no_samples = has_no_samples}, times->rows);
        row->self_ns += function->self_ns - placed_ns[function->index];
        row->total_ns += function->self_ns - placed_ns[function->index];
    }
}

void line_times_finish(LineTimes *times, const GPtrArray *functions)
{
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        if (function->detail)
            divide_kernel(times, function);
        else if (function->calls)
            add_entries(times, function);
    }
    add_remainders(times, functions);
    g_ptr_array_sort(times->rows, compare_rows);
    g_ptr_array_sort(times->files, compare_files);
    for (guint i = 0; i < times->files->len; i++)
        g_ptr_array_sort(((SourceFile *)times->files->pdata[i])->lines, compare_line_numbers);
}
