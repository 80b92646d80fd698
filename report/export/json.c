#include "report/export/json.h"

#include <math.h>

#include "report/views/ratios.h"

json_t *array_of(const GPtrArray *items, json_t *(*convert)(const void *item))
{
    json_t *array = json_array();
    for (guint i = 0; i < items->len; i++)
        json_array_append_new(array, convert(items->pdata[i]));
    return array;
}

static json_t *text_json(const void *text)
{
    return json_string(text);
}

json_t *texts_json(const GPtrArray *texts)
{
    return array_of(texts, text_json);
}

json_t *finite_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *with_metrics(json_t *object, const Analysis *analysis, MetricConverter *convert, const void *row)
{
    json_t *values = json_object();
    for (guint i = 0; i < analysis->metrics->list->len; i++) {
        const Metric *metric = metrics_at(analysis->metrics, i);
        json_object_set_new(values, metric->name, convert(metric, row));
    }
    json_object_set_new(object, "metrics", values);
    return object;
}

json_t *with_several_metrics(json_t *object, const Analysis *analysis, MetricConverter *convert, const void *row)
{
    return analysis->metrics->list->len > 1 ? with_metrics(object, analysis, convert, row) : object;
}

/* `costs` are by metric. */
static json_t *cost_json(const Metric *metric, const void *costs)
{
    const Cost *cost = (const Cost *)costs + metric->index;
    return json_pack("{so so}", "self", value_json(metric, cost->self), "total", value_json(metric, cost->total));
}

static json_t *function_json(const Analysis *analysis, const GArray *ratios, const Function *function)
{
    guint time = analysis->metrics->time->index;
    json_t *object =
        json_pack("{ss ss so so so so so s{}}", "name", function->name, "side", function->on_gpu ? "gpu" : "host",
                  "module", text_or_null(function->module), "file", text_or_null(function->file), "self_seconds",
                  seconds(function->cost[time].self), "total_seconds", seconds(function->cost[time].total), "calls",
                  count_or_null(function->calls), "stalls");
    with_metrics(object, analysis, cost_json, function->cost);
    for (guint i = 0; i < ratios->len; i++) {
        const Ratio *ratio = &g_array_index(ratios, Ratio, i);
        json_object_set_new(object, ratio->key, finite_or_null(ratio_of_function(ratio, function)));
    }
    if (function->detail)
        json_add_task(object, function->detail);
    if (analysis->summary.concurrent)
        json_object_set_new(object, "ranks", function_ranks_json(analysis, function));
    return object;
}

static json_t *functions_json(const Analysis *analysis)
{
    g_autoptr(GArray) ratios = ratios_list(analysis->metrics);
    json_t *array = json_array();
    for (guint i = 0; i < analysis->functions->len; i++)
        json_array_append_new(array, function_json(analysis, ratios, analysis->functions->pdata[i]));
    return array;
}

static json_t *arc_json(const JsonReport *report, const Arc *arc)
{
    const Analysis *analysis = report->analysis;
    json_t *object = json_pack(
        "{so so so so}", "caller", name_json(report, arc->caller), "callee", name_json(report, arc->callee), "seconds",
        seconds(arc->cost[analysis->metrics->time->index].total), "calls", count_or_null(arc->calls));
    if (analysis->summary.from_gmon)
        json_object_set_new(object, "estimated", json_true());
    return with_several_metrics(object, analysis, cost_json, arc->cost);
}

static json_t *arcs_json(const JsonReport *report)
{
    json_t *array = json_array();
    for (guint i = 0; i < report->analysis->functions->len; i++) {
        const GPtrArray *arcs = ((const Function *)report->analysis->functions->pdata[i])->callees;
        for (guint j = 0; j < arcs->len; j++)
            json_array_append_new(array, arc_json(report, arcs->pdata[j]));
    }
    return array;
}

static json_t *function_name_json(const void *function)
{
    return json_string(((const Function *)function)->name);
}

static json_t *blocked_call_json(const void *item)
{
    const SystemCallTime *call = item;
    return json_pack(
        "{so so so so}", "name", text_or_null(call->call), "seconds", seconds(call->blocked_ns + call->cpu_ns),
        "caller", text_or_null(call->caller ? call->caller->name : NULL), "caller_seconds", seconds(call->caller_ns));
}

static json_t *system_call_json(const void *item)
{
    const SystemCallTime *call = item;
    json_t *object = blocked_call_json(call);
    json_object_set_new(object, "blocked_seconds", seconds(call->blocked_ns));
    json_object_set_new(object, "cpu_seconds", seconds(call->cpu_ns));
    return object;
}

void write_json(const Analysis *analysis, FILE *out)
{
    json_auto_t *names = array_of(analysis->functions, function_name_json);
    JsonReport report = {analysis, names};
    json_auto_t *root =
        json_pack("{so so so so so}", "summary", summary_json(analysis), "functions", functions_json(analysis), "arcs",
                  arcs_json(&report), "gpu_calls", api_calls_json(analysis), "blocked_calls",
                  array_of(analysis->blocked_calls, blocked_call_json));
    if (analysis->summary.blocked_profiles)
        json_object_set_new(root, "system_calls", array_of(analysis->system_calls, system_call_json));
    if (analysis->wall_time->profiles)
        json_object_set_new(root, "wall_time", wall_time_json(analysis->wall_time));
    if (filter_is_active(analysis->filter))
        json_object_set_new(root, "filter", filter_json(analysis));
    if (analysis->groups->grouping != GROUP_NONE)
        json_object_set_new(root, "groups", groups_json(&report));
    if (analysis->summary.concurrent)
        json_object_set_new(root, "ranks", ranks_json(analysis->ranks));
    json_add_advice(root, analysis->advice);
    json_add_gpu_tables(root, analysis);
    json_add_roofline(root, analysis);
    json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
}
