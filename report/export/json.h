/* What the parts of the JSON report share. Each function returns a new reference. */
#pragma once
#include <jansson.h>

#include "report/export/exports.h"
#include "report/views/metric_text.h"

static inline json_t *seconds(uint64_t ns)
{
    return json_real(ns / 1e9);
}

static inline json_t *value_json(const Metric *metric, uint64_t value)
{
    return metric_is_duration(metric) ? seconds(value) : json_integer((json_int_t)value);
}

static inline json_t *count_or_null(uint64_t count)
{
    return count ? json_integer(count) : json_null();
}

static inline json_t *text_or_null(const char *text)
{
    return text ? json_string(text) : json_null();
}

json_t *array_of(const GPtrArray *items, json_t *(*convert)(const void *item));
json_t *texts_json(const GPtrArray *texts);
json_t *finite_or_null(double number);

/* Gives `object` the key "metrics", with what `convert` makes of `row` under each metric's name. Returns `object`. */
typedef json_t *MetricConverter(const Metric *metric, const void *row);
json_t *with_metrics(json_t *object, const Analysis *analysis, MetricConverter *convert, const void *row);

/* The same, but only if time is not the only metric. */
json_t *with_several_metrics(json_t *object, const Analysis *analysis, MetricConverter *convert, const void *row);

/* One string for each function, by index, however many arcs and groups name it. */
typedef struct {
    const Analysis *analysis;
    json_t *names;
} JsonReport;

static inline json_t *name_json(const JsonReport *report, const Function *function)
{
    return json_incref(json_array_get(report->names, function->index - 1));
}

json_t *summary_json(const Analysis *analysis);
json_t *wall_time_json(const WallTime *wall);
json_t *filter_json(const Analysis *analysis);
json_t *groups_json(const JsonReport *report);
json_t *ranks_json(const Ranks *ranks);
json_t *function_ranks_json(const Analysis *analysis, const Function *function);
json_t *api_calls_json(const Analysis *analysis);
json_t *stalls_json(const GPtrArray *stalls); /* Each reason's share. */

/* These add keys to an object. */
void json_add_task(json_t *function, const TaskDetail *detail);
void json_add_advice(json_t *root, const Advice *advice);
void json_add_gpu_tables(json_t *root, const Analysis *analysis);
void json_add_roofline(json_t *root, const Analysis *analysis);
