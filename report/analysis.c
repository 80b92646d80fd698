#include "report/analysis.h"

#include "report/caveats.h"
#include "report/openmp.h"

#define LABEL_UNSAMPLED "<unsampled>"
#define LABEL_GPU_WAIT "<GPU wait>"

Analysis *analysis_create(Sides sides)
{
    Analysis *analysis = g_new0(Analysis, 1);
    analysis->sides = sides;
    summary_init(&analysis->summary);
    analysis->table = function_table_create();
    analysis->graph = call_graph_create();
    analysis->shared_code = task_detail_create();
    analysis->details = g_ptr_array_new_with_free_func((GDestroyNotify)task_detail_destroy);
    analysis->by_self = g_ptr_array_new();
    g_ptr_array_add(analysis->details, analysis->shared_code);
    return analysis;
}

void analysis_destroy(Analysis *analysis)
{
    if (!analysis)
        return;
    summary_clear(&analysis->summary);
    function_table_destroy(analysis->table);
    call_graph_destroy(analysis->graph);
    g_ptr_array_unref(analysis->details);
    g_ptr_array_unref(analysis->by_self);
    g_free(analysis);
}

/* Adds time to `label`, as the callee of what `path` holds. */
static void add_to_label(Analysis *analysis, GPtrArray *path, const char *label, uint64_t ns)
{
    if (ns == 0)
        return;
    g_ptr_array_add(path, function_table_label(analysis->table, label));
    call_graph_add(analysis->graph, path, ns, 0);
}

static void add_host(Analysis *analysis, const Profile *profile, StackFolder *folder, MissingTime missing)
{
    ProfileId stacks = profile_count(profile, TABLE_STACK);
    g_autofree uint64_t *working_ns = g_new0(uint64_t, stacks + 1);
    g_autofree uint64_t *waiting_ns = g_new0(uint64_t, stacks + 1);
    PROFILE_FOR_EACH (SampleRow, sample, profile, TABLE_SAMPLE)
        (sample->flags & SAMPLE_IN_GPU_WAIT ? waiting_ns : working_ns)[sample->stack] += sample->weight_ns;

    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (ProfileId stack = 1; stack <= stacks; stack++) {
        if (working_ns[stack]) {
            stack_folder_sample(folder, stack, path);
            call_graph_add(analysis->graph, path, working_ns[stack], 0);
        }
        if (waiting_ns[stack] && analysis->sides == SIDES_HOST) {
            stack_folder_caller(folder, stack, path);
            add_to_label(analysis, path, LABEL_GPU_WAIT, waiting_ns[stack]);
        }
    }
    g_ptr_array_set_size(path, 0);
    add_to_label(analysis, path, LABEL_KERNEL, missing.kernel_ns);
    g_ptr_array_set_size(path, 0);
    add_to_label(analysis, path, LABEL_UNSAMPLED, missing.unsampled_ns);
}

static Function *task_function(Analysis *analysis, const Profile *profile, ProfileId task)
{
    Function *function = function_table_task(analysis->table, profile_row(profile, TABLE_TASK, task));
    if (!function->detail)
        g_ptr_array_add(analysis->details, function->detail = task_detail_create());
    return function;
}

static void add_gpu(Analysis *analysis, const Profile *profile, StackFolder *folder)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        Function *function = task_function(analysis, profile, total->task);
        task_detail_add_operations(function->detail, profile, total);
        stack_folder_caller(folder, total->stack, path);
        g_ptr_array_add(path, function);
        call_graph_add(analysis->graph, path, total->total_ns, total->count);
    }

    g_autoptr(GHashTable) line_texts = g_hash_table_new(number_key_hash, NULL);
    PROFILE_FOR_EACH (SourceLineRow, line, profile, TABLE_SOURCE_LINE)
        g_hash_table_insert(line_texts, PAIR_KEY(line->source, line->line), (gpointer)line->text);
    PROFILE_FOR_EACH (PcSampleRow, row, profile, TABLE_PC_SAMPLE) {
        TaskDetail *detail = row->task ? task_function(analysis, profile, row->task)->detail : analysis->shared_code;
        if (row->count)
            task_detail_add_samples(detail, profile, folder, line_texts, row);
    }
}

void analysis_add(Analysis *analysis, Profile *profile)
{
    openmp_join_workers(profile);
    g_autoptr(StackFolder) folder = stack_folder_create(profile, analysis->table);
    MissingTime missing = summary_add(&analysis->summary, profile, folder);
    if (analysis->sides != SIDES_GPU)
        add_host(analysis, profile, folder, missing);
    if (analysis->sides != SIDES_HOST)
        add_gpu(analysis, profile, folder);
}

/* Of two functions with the same time, the caller comes first. */
static int compare_totals(gconstpointer a, gconstpointer b)
{
    const Function *left = *(Function *const *)a, *right = *(Function *const *)b;
    if (left->total_ns != right->total_ns)
        return left->total_ns > right->total_ns ? -1 : 1;
    if (left->depth != right->depth)
        return left->depth < right->depth ? -1 : 1;
    return strcmp(left->name, right->name);
}

static int compare_self_times(gconstpointer a, gconstpointer b)
{
    const Function *left = *(Function *const *)a, *right = *(Function *const *)b;
    if (left->self_ns != right->self_ns)
        return left->self_ns > right->self_ns ? -1 : 1;
    return compare_totals(a, b);
}

void analysis_finish(Analysis *analysis)
{
    analysis->functions = function_table_finish(analysis->table);
    call_graph_finish(analysis->graph);
    g_ptr_array_sort(analysis->functions, compare_totals);
    for (guint i = 0; i < analysis->functions->len; i++) {
        Function *function = analysis->functions->pdata[i];
        function->index = i + 1;
        analysis->total_ns += function->self_ns;
        if (function->self_ns || function->calls)
            g_ptr_array_add(analysis->by_self, function);
    }
    g_ptr_array_sort(analysis->by_self, compare_self_times);
    for (guint i = 0; i < analysis->details->len; i++)
        task_detail_finish(analysis->details->pdata[i]);
    caveats_add(analysis);
    summary_finish(&analysis->summary);
}
