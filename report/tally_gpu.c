#include "report/tally_gpu.h"

#include "base/text/display_text.h"
#include "report/gpu/kernel_code.h"
#include "report/gpu/range_totals.h"
#include "report/views/trace_slices.h"

/* Of one task in one profile. */
typedef struct {
    Function *function;
    bool shown;
    uint64_t shown_ns;
    uint64_t stalled_ns; /* What the PC samples of the kept processes stand for. */
} TaskTally;

static Function *task_function(Tally *tally, TaskTally *tasks, ProfileId task)
{
    if (!tasks[task].function)
        tasks[task].function = function_table_task(tally->analysis->table, profile_task(tally->profile, task));
    return tasks[task].function;
}

static TaskDetail *detail_of(Tally *tally, Function *function)
{
    if (!function->detail) {
        function->detail = task_detail_create(tally->analysis->pool);
        g_ptr_array_add(tally->analysis->details, function->detail);
    }
    return function->detail;
}

static void add_total(Tally *tally, TaskTally *tasks, GHashTable *work, const OperationTotalRow *total,
                      uint64_t whole_ns)
{
    Analysis *analysis = tally->analysis;
    Function *function = task_function(tally, tasks, total->task);
    if (selection_judge(&tally->selection, total->stack, function) != FILTER_KEEP)
        return;
    if (!tally->selection.kept_threads[total->thread]) {
        analysis->metrics->time->unplaced += total->thread ? 0 : total->total_ns;
        return;
    }
    task_detail_add_operations(detail_of(tally, function), tally->profile, total, whole_ns);
    roofline_add(analysis->roofline, function, tally->profile, analysis->table, work, total, whole_ns);
    const CallNode *node = tally_charge(tally, &(Charge){total->thread, total->stack, function, analysis->metrics->time,
                                                         total->total_ns, total->count, REGION_NONE});
    if (analysis->trace)
        trace_keep_launch_path(analysis->trace, total, node);
    tasks[total->task].shown = true;
    tasks[total->task].shown_ns += total->total_ns;
}

/* PC samples know their kernel and process, but neither launch nor time. */
static void add_stalls(Tally *tally, TaskTally *tasks)
{
    const Profile *profile = tally->profile;
    Analysis *analysis = tally->analysis;
    bool filtered = filter_is_active(analysis->filter), any_shown = false;
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        const ThreadRow *thread = total->thread ? profile_thread(profile, total->thread) : NULL;
        if (!thread || tally->selection.kept_processes[thread->process])
            tasks[total->task].stalled_ns += total->total_ns;
        any_shown |= tasks[total->task].shown;
    }

    uint32_t capability = kernel_capability(profile);
    g_autoptr(GHashTable) line_texts = g_hash_table_new(number_key_hash, NULL);
    PROFILE_FOR_EACH (SourceLineRow, line, profile, TABLE_SOURCE_LINE)
        g_hash_table_insert(line_texts, PAIR_KEY(line->source, line->line), (gpointer)line->text);
    PROFILE_FOR_EACH (PcSampleRow, row, profile, TABLE_PC_SAMPLE) {
        const TaskTally *task = &tasks[row->task];
        if (!row->count || !tally->selection.kept_processes[row->process] ||
            (filtered && !(row->task ? task->shown : any_shown)))
            continue;
        TaskDetail *detail =
            row->task ? detail_of(tally, task_function(tally, tasks, row->task)) : analysis->shared_code;
        detail->stalls_estimated |= row->task ? task->shown_ns < task->stalled_ns : filtered;
        g_autofree char *reason = display_text(row->reason);
        Stall stall = {g_intern_string(reason), row->count};
        task_detail_add_samples(detail, profile, analysis->table, line_texts, row->frame, &stall);
        if (!analysis->instructions || !row->task)
            continue;
        const Location *location = location_of_row(analysis->locations, profile_frame_innermost(profile, row->frame));
        Routine *routine = instructions_routine(analysis->instructions, task->function, &location->code, capability);
        stalls_add(&routine_instruction_at(routine, location)->stalls, &stall);
    }
}

static void add_yields(Tally *tally, TaskTally *tasks)
{
    const Profile *profile = tally->profile;
    g_autofree SampleYield *yields = sample_yields_of(profile, tally->selection.kept_processes);
    for (ProfileId task = 1; task <= profile_count(profile, TABLE_TASK); task++)
        if (tasks[task].shown || (yields[task].received && !filter_is_active(tally->analysis->filter)))
            sample_yield_add(&detail_of(tally, task_function(tally, tasks, task))->yield, &yields[task]);

    PcSamplingRow *sum = &tally->analysis->pc_sampling;
    PROFILE_FOR_EACH (PcSamplingRow, row, profile, TABLE_PC_SAMPLING) {
        if (!tally->selection.kept_processes[row->process])
            continue;
        sum->total += row->total;
        sum->dropped += row->dropped;
        sum->non_user += row->non_user;
        sum->overflows += row->overflows;
    }
}

void tally_gpu(Tally *tally)
{
    g_autoptr(ProfileBuilder) builder = filter_has_range(tally->analysis->filter) ? profile_builder_create() : NULL;
    g_autoptr(GArray) whole_times = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    g_autoptr(Profile) in_range =
        builder ? range_totals(&tally->selection, &tally->analysis->summary, builder, whole_times) : NULL;
    g_autofree TaskTally *tasks = g_new0(TaskTally, profile_count(tally->profile, TABLE_TASK) + 1);
    const Profile *totals = in_range ? in_range : tally->profile;
    g_autoptr(GHashTable) work = kernel_work_index(tally->profile);
    PROFILE_FOR_EACH (OperationTotalRow, total, totals, TABLE_OPERATION_TOTAL)
        add_total(tally, tasks, work, total,
                  in_range ? g_array_index(whole_times, uint64_t, total->id) : total->total_ns);
    add_stalls(tally, tasks);
    add_yields(tally, tasks);
    PROFILE_FOR_EACH (MigrationRow, row, tally->profile, TABLE_MIGRATION)
        if (tally->selection.kept_processes[row->process])
            migrations_add(tally->analysis->migrations, tally->analysis->table, row);
}
