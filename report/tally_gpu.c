#include "report/tally.h"

static Function *task_function(Tally *tally, ProfileId task)
{
    Function *function = function_table_task(tally->analysis->table, profile_row(tally->profile, TABLE_TASK, task));
    if (!function->detail)
        g_ptr_array_add(tally->analysis->details, function->detail = task_detail_create());
    return function;
}

void tally_gpu(Tally *tally)
{
    const Profile *profile = tally->profile;
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        Function *function = task_function(tally, total->task);
        task_detail_add_operations(function->detail, profile, total);
        stack_folder_caller(tally->folder, total->stack, tally->path);
        g_ptr_array_add(tally->path, function);
        call_graph_add(tally->analysis->graph, tally->path, total->total_ns, total->count);
    }

    g_autoptr(GHashTable) line_texts = g_hash_table_new(number_key_hash, NULL);
    PROFILE_FOR_EACH (SourceLineRow, line, profile, TABLE_SOURCE_LINE)
        g_hash_table_insert(line_texts, PAIR_KEY(line->source, line->line), (gpointer)line->text);
    PROFILE_FOR_EACH (PcSampleRow, row, profile, TABLE_PC_SAMPLE) {
        TaskDetail *detail = row->task ? task_function(tally, row->task)->detail : tally->analysis->shared_code;
        if (row->count)
            task_detail_add_samples(detail, profile, tally->folder, line_texts, row);
    }
}
