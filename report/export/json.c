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
    ARRAY_FOR_EACH (const Metric, metric, analysis->metrics->list)
        json_object_set_new(values, metric->name, convert(metric, row));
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
    json_t *object = json_pack("{ss ss ss? ss? so so so s{}}", "name", function->name, "side",
                               function->on_gpu ? "gpu" : "host", "module", function->module, "file", function->file,
                               "self_seconds", seconds(function->cost[time].self), "total_seconds",
                               seconds(function->cost[time].total), "calls", count_or_null(function->calls), "stalls");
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

static json_t *arc_json(const Analysis *analysis, const Arc *arc)
{
    json_t *object =
        json_pack("{ss ss so so so*}", "caller", arc->caller->name, "callee", arc->callee->name, "seconds",
                  seconds(arc->cost[analysis->metrics->time->index].total), "calls", count_or_null(arc->calls),
                  "estimated", analysis->summary.from_gmon ? json_true() : NULL);
    return with_several_metrics(object, analysis, cost_json, arc->cost);
}

static json_t *blocked_call_json(const void *item)
{
    const SystemCallTime *call = item;
    return json_pack("{ss? so ss? so}", "name", call->call, "seconds", seconds(call->blocked_ns + call->cpu_ns),
                     "caller", call->caller ? call->caller->name : NULL, "caller_seconds", seconds(call->caller_ns));
}

static json_t *system_call_json(const void *item)
{
    const SystemCallTime *call = item;
    json_t *object = blocked_call_json(call);
    json_object_set_new(object, "blocked_seconds", seconds(call->blocked_ns));
    json_object_set_new(object, "cpu_seconds", seconds(call->cpu_ns));
    return object;
}

/* The report is written a piece at a time, since Jansson's tree of a large one takes several times the analysis's
 * memory. */
typedef struct {
    FILE *out;
    bool is_empty; /* The object or array that was opened last. */
} Stream;

static void begin_item(Stream *stream, const char *indent)
{
    fprintf(stream->out, "%s\n%s", stream->is_empty ? "" : ",", indent);
    stream->is_empty = false;
}

/* Takes `value`. */
static void write_indented(const Stream *stream, const char *indent, json_t *value)
{
    char *text = json_dumps(value, JSON_REPORT_FORMAT);
    for (const char *at = text; at && *at; at++) {
        putc_unlocked(*at, stream->out);
        if (*at == '\n')
            fputs_unlocked(indent, stream->out);
    }
    free(text);
    json_decref(value);
}

/* Takes `value`. NULL leaves the key out. */
static void write_member(Stream *stream, const char *key, json_t *value)
{
    if (!value)
        return;
    begin_item(stream, " ");
    fprintf(stream->out, "\"%s\": ", key);
    write_indented(stream, " ", value);
}

static void begin_array(Stream *stream, const char *key)
{
    begin_item(stream, " ");
    fprintf(stream->out, "\"%s\": [", key);
    stream->is_empty = true;
}

static void write_element(Stream *stream, json_t *value)
{
    begin_item(stream, "  ");
    write_indented(stream, "  ", value);
}

static void end_array(Stream *stream)
{
    fputs(stream->is_empty ? "]" : "\n ]", stream->out);
    stream->is_empty = false;
}

static void write_call_graph(Stream *stream, const Analysis *analysis)
{
    g_autoptr(GArray) ratios = ratios_list(analysis->metrics);
    begin_array(stream, "functions");
    ARRAY_FOR_EACH (const Function, function, analysis->functions)
        write_element(stream, function_json(analysis, ratios, function));
    end_array(stream);
    begin_array(stream, "arcs");
    ARRAY_FOR_EACH (const Function, function, analysis->functions)
        ARRAY_FOR_EACH (const Arc, arc, function->callees)
            write_element(stream, arc_json(analysis, arc));
    end_array(stream);
}

void write_json(const Analysis *analysis, FILE *out)
{
    Stream stream = {out, true};
    fputc('{', out);
    write_member(&stream, "summary", summary_json(analysis));
    write_call_graph(&stream, analysis);
    write_member(&stream, "gpu_calls", api_calls_json(analysis));
    write_member(&stream, "blocked_calls", array_of(analysis->blocked_calls, blocked_call_json));
    if (analysis->summary.blocked_profiles)
        write_member(&stream, "system_calls", array_of(analysis->system_calls, system_call_json));
    write_member(&stream, "wall_time", wall_time_json(analysis->wall_time));
    if (filter_is_active(analysis->filter))
        write_member(&stream, "filter", filter_json(analysis));
    if (analysis->groups->grouping != GROUP_NONE) {
        begin_array(&stream, "groups");
        ARRAY_FOR_EACH (const Group, group, analysis->groups->list)
            write_element(&stream, group_json(analysis, group));
        end_array(&stream);
    }
    if (analysis->summary.concurrent)
        write_member(&stream, "ranks", ranks_json(analysis->ranks));
    write_member(&stream, "advice", advice_json(analysis->advice));
    write_member(&stream, "migrations", migrations_json(analysis->migrations));
    write_member(&stream, "pc_sampling", pc_sampling_json(&analysis->pc_sampling));
    write_member(&stream, "shared_device_code", shared_code_json(analysis->shared_code));
    write_member(&stream, "roofline", roofline_json(analysis->roofline));
    fputs("\n}\n", out);
}
