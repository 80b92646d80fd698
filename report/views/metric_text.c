#include "report/views/metric_text.h"

#include <stdio.h>

const MetricHeads *metric_heads(const Metric *metric)
{
    static const MetricHeads heads[METRIC_UNITS] = {[UNIT_NANOSECONDS] = {"time", "seconds", "ms/call"},
                                                    [UNIT_COUNT] = {"count", "count", "per call"},
                                                    [UNIT_BYTES] = {"bytes", "bytes", "per call"}};
    return &heads[metric->unit];
}

const char *metric_noun(const Metric *metric)
{
    return g_str_equal(metric->name, TIME_METRIC_NAME) ? "time" : metric->name;
}

const char *metric_subject(const Metric *metric)
{
    return g_str_equal(metric->name, TIME_METRIC_NAME) ? "Time" : metric->name;
}

Figure metric_figure(const Metric *metric, uint64_t value, int decimals)
{
    if (!metric_is_duration(metric))
        return figure_grouped_count(value);
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f", decimals, value / 1e9);
    return figure;
}

const char *metric_suffix(const Metric *metric)
{
    return metric_is_duration(metric) ? "s" : metric->unit == UNIT_BYTES ? "bytes" : metric->name;
}

Figure metric_per_call(const Metric *metric, uint64_t value, uint64_t calls)
{
    Figure figure = {""};
    if (!calls)
        return figure;
    if (!metric_is_duration(metric) && value / calls >= 100)
        return figure_grouped_count((value + calls / 2) / calls);
    double mean = value / (metric_is_duration(metric) ? 1e6 : 1) / calls;
    snprintf(figure.text, sizeof figure.text, "%.*f", mean >= 0.1 || mean == 0 ? 2 : mean >= 0.001 ? 4 : 6, mean);
    return figure;
}
