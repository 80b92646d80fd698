/* The spelling of a metric and its values, by its name and unit, so that no writer needs to know a metric. */
#pragma once
#include "base/text/figure.h"
#include "report/tree/metrics.h"

/* For column heads. */
typedef struct {
    const char *share;    /* After a percent sign: "time", "count" or "bytes". */
    const char *values;   /* "seconds", "count" or "bytes" */
    const char *per_call; /* Over metric_per_call. */
} MetricHeads;

const MetricHeads *metric_heads(const Metric *metric);

/* For sentences, as in "75% of the time" or "75% of the page-faults". */
const char *metric_noun(const Metric *metric);
/* As metric_noun, at the start of a sentence. A metric's name keeps its case. */
const char *metric_subject(const Metric *metric);

/* With no unit, as 1.25 or 40,960. Only seconds have `decimals`. */
Figure metric_figure(const Metric *metric, uint64_t value, int decimals);

/* What follows such a figure in a sentence, after a blank: "s", "page-faults" or "bytes". */
const char *metric_suffix(const Metric *metric);

/* The mean over `calls`, or blank if there are none. */
Figure metric_per_call(const Metric *metric, uint64_t value, uint64_t calls);

/* Whether JSON and CSV give the metric's values as seconds. Other metrics' values are whole numbers. */
static inline bool metric_is_duration(const Metric *metric)
{
    return metric->unit == UNIT_NANOSECONDS;
}
