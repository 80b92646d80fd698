#include "base/text/name_lists.h"
#include "report/export/json.h"

static json_t *with_time(json_t *object, const Split *time)
{
    json_object_update_new(object,
                           json_pack("{so so so so}", "seconds", seconds(time->all), "cpu_seconds", seconds(time->cpu),
                                     "blocked_seconds", seconds(time->blocked), "gpu_seconds", seconds(time->gpu)));
    return object;
}

static json_t *kept_json(const Metric *metric, const void *unused G_GNUC_UNUSED)
{
    return value_json(metric, metric->kept.all);
}

json_t *filter_json(const Analysis *analysis)
{
    const Metric *time = analysis->metrics->time;
    json_t *object = json_pack("{ss sI so}", "options", filter_description(analysis->filter), "samples",
                               (json_int_t)time->samples, "unplaced_seconds", seconds(time->unplaced));
    return with_several_metrics(with_time(object, &time->kept), analysis, kept_json, NULL);
}

static json_t *group_sum_json(const Metric *metric, const void *group)
{
    return value_json(metric, ((const Group *)group)->sums[metric->index].all);
}

static json_t *group_row_json(const Metric *metric, const void *row)
{
    return json_pack("{so}", "self", value_json(metric, ((const GroupRow *)row)->self[metric->index]));
}

json_t *group_json(const Analysis *analysis, const void *item)
{
    const Group *group = item;
    guint time = analysis->metrics->time->index;
    json_t *rows = json_array();
    ARRAY_FOR_EACH (const GroupRow, row, group->rows) {
        json_t *object = json_pack("{ss so}", "name", row->function->name, "self_seconds", seconds(row->self[time]));
        json_array_append_new(rows, with_several_metrics(object, analysis, group_row_json, row));
    }
    json_t *object = json_pack("{ss so so}", "name", group->name, "pid", count_or_null(group->pid), "tid",
                               count_or_null(group->tid));
    json_object_set_new(with_time(object, &group->sums[time]), "functions", rows);
    return with_several_metrics(object, analysis, group_sum_json, group);
}

json_t *library_call_json(const Analysis *analysis, const void *item)
{
    const LibraryCall *call = item;
    const Metric *metric = analysis->metrics->shown;
    json_t *callees = json_array();
    ARRAY_FOR_EACH (const LibraryCallee, callee, call->callees)
        json_array_append_new(
            callees, json_pack("{ss so}", "name", callee->name, metric->name, value_json(metric, callee->value)));
    return json_pack("{ss ss? so so so}", "function", call->at.function->name, "file", call->at.file, "line",
                     count_or_null(call->at.line), metric->name, value_json(metric, call->value), "spent_in", callees);
}

static json_t *rank_json(const RankRun *rank)
{
    Ending ending = rank->ending;
    return json_pack("{sI ss? sb so so so so so so so so}", "rank", (json_int_t)rank->number, "host", rank->host,
                     "complete", ending.kind != ENDING_INCOMPLETE, "exit_status",
                     integer_if(ending_is_exit(ending), ending.number), "exit_signal",
                     count_or_null(ending.kind == ENDING_SIGNAL ? ending.number : 0), "wall_seconds",
                     seconds(rank->wall_ns), "cpu_seconds", seconds(rank->cpu_ns), "gpu_seconds", seconds(rank->gpu_ns),
                     "compute_seconds", seconds(rank->compute_ns), "mpi_wait_seconds", seconds(rank->mpi_wait_ns),
                     "mpi_work_seconds", seconds(rank->mpi_work_ns));
}

json_t *ranks_json(const Ranks *ranks)
{
    json_t *array = json_array();
    ELEMENT_FOR_EACH (RankRun, rank, ranks->list)
        json_array_append_new(array, rank_json(rank));
    return array;
}

/* `keys` are for the least, the mean, the most, and the rank that has the most. */
static json_t *spread_json(const char *const *keys, const Metric *metric, const Ranks *ranks, Spread spread)
{
    return json_pack("{so so so so}", keys[0], value_json(metric, spread.min), keys[1],
                     value_json(metric, ranks_mean(ranks, spread)), keys[2], value_json(metric, spread.max), keys[3],
                     integer_if(spread.max > 0, spread.slowest));
}

typedef struct {
    const Ranks *ranks;
    const Function *function;
} RankedFunction;

static json_t *spreads_json(const char *const *keys, const Metric *metric, const RankedFunction *row)
{
    FunctionSpread spread = ranks_spread(row->ranks, row->function, metric->index);
    return json_pack("{so so}", "self", spread_json(keys, metric, row->ranks, spread.self), "total",
                     spread_json(keys, metric, row->ranks, spread.total));
}

static json_t *metric_spreads_json(const Metric *metric, const void *row)
{
    return spreads_json(LIST("min", "mean", "max", "max_rank"), metric, row);
}

json_t *function_ranks_json(const Analysis *analysis, const Function *function)
{
    RankedFunction row = {analysis->ranks, function};
    const char *const *keys = LIST("min_seconds", "mean_seconds", "max_seconds", "slowest_rank");
    return with_several_metrics(spreads_json(keys, analysis->metrics->time, &row), analysis, metric_spreads_json, &row);
}
