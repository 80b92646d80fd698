#include "report/export/json.h"

static json_t *with_time(json_t *object, const Split *time)
{
    json_object_update_new(object,
                           json_pack("{so so so so}", "seconds", seconds(time->all), "cpu_seconds", seconds(time->cpu),
                                     "blocked_seconds", seconds(time->blocked), "gpu_seconds", seconds(time->gpu)));
    return object;
}

json_t *filter_json(const Analysis *analysis)
{
    const Metric *time = analysis->metrics->time;
    return with_time(json_pack("{ss sI so}", "options", filter_description(analysis->filter), "samples",
                               (json_int_t)time->samples, "unplaced_seconds", seconds(time->unplaced)),
                     &time->kept);
}

static json_t *group_json(const JsonReport *report, const Group *group)
{
    guint time = report->analysis->metrics->time->index;
    json_t *rows = json_array();
    for (guint i = 0; i < group->rows->len; i++) {
        const GroupRow *row = group->rows->pdata[i];
        json_array_append_new(rows, json_pack("{so so}", "name", name_json(report, row->function), "self_seconds",
                                              seconds(row->self[time])));
    }
    json_t *object = json_pack("{ss so so}", "name", group->name, "pid", count_or_null(group->pid), "tid",
                               count_or_null(group->tid));
    json_object_set_new(with_time(object, &group->sums[time]), "functions", rows);
    return object;
}

json_t *groups_json(const JsonReport *report)
{
    const GPtrArray *list = report->analysis->groups->list;
    json_t *array = json_array();
    for (guint i = 0; i < list->len; i++)
        json_array_append_new(array, group_json(report, list->pdata[i]));
    return array;
}

static json_t *rank_json(const RankRun *rank)
{
    Ending ending = rank->ending;
    return json_pack("{sI so sb so so so so so}", "rank", (json_int_t)rank->number, "host", text_or_null(rank->host),
                     "complete", ending.kind != ENDING_INCOMPLETE, "exit_status",
                     ending_is_exit(ending) ? json_integer(ending.number) : json_null(), "exit_signal",
                     count_or_null(ending.kind == ENDING_SIGNAL ? ending.number : 0), "wall_seconds",
                     seconds(rank->wall_ns), "cpu_seconds", seconds(rank->cpu_ns), "gpu_seconds",
                     seconds(rank->gpu_ns));
}

json_t *ranks_json(const Ranks *ranks)
{
    json_t *array = json_array();
    for (guint i = 0; i < ranks->list->len; i++)
        json_array_append_new(array, rank_json(&g_array_index(ranks->list, RankRun, i)));
    return array;
}

static json_t *spread_json(const Ranks *ranks, Spread spread)
{
    return json_pack("{so so so so}", "min_seconds", seconds(spread.min), "mean_seconds",
                     seconds(ranks_mean(ranks, spread)), "max_seconds", seconds(spread.max), "slowest_rank",
                     spread.max ? json_integer(spread.slowest) : json_null());
}

json_t *function_ranks_json(const Ranks *ranks, const Function *function, guint time)
{
    FunctionSpread spread = ranks_spread(ranks, function, time);
    return json_pack("{so so}", "self", spread_json(ranks, spread.self), "total", spread_json(ranks, spread.total));
}
