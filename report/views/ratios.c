#include "report/views/ratios.h"

#include <math.h>

static const struct {
    const char *numerator, *denominator, *head, *words, *key;
} KNOWN[] = {
    {"instructions", "cycles", "IPC", "instructions per cycle", "instructions_per_cycle"},
};

/* The relative variance that 100 samples of each metric leave: a standard error of 14%. */
static const double MOST_VARIANCE = 0.02;

GArray *ratios_list(const Metrics *metrics)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Ratio));
    unsigned profiles = metrics->time->profiles;
    for (size_t i = 0; i < G_N_ELEMENTS(KNOWN); i++) {
        const Metric *above = metrics_find(metrics, KNOWN[i].numerator);
        const Metric *below = metrics_find(metrics, KNOWN[i].denominator);
        if (above && below && above->profiles == profiles && below->profiles == profiles)
            g_array_append_val(list, ((Ratio){KNOWN[i].head, KNOWN[i].words, KNOWN[i].key, above, below}));
    }
    return list;
}

double ratio_of_run(const Ratio *ratio)
{
    return ratio->denominator->total ? (double)ratio->numerator->total / ratio->denominator->total : NAN;
}

/* One over the number of samples that `value` stands for, at the metric's usual period. */
static double relative_variance(const Metric *metric, uint64_t value)
{
    return value ? metric->variance / (metric->kept.all - metric->unsampled) / value : INFINITY;
}

double ratio_of_function(const Ratio *ratio, const Function *function)
{
    uint64_t above = function->cost[ratio->numerator->index].self;
    uint64_t below = function->cost[ratio->denominator->index].self;
    if (function->label.kind == LABEL_UNSAMPLED ||
        relative_variance(ratio->numerator, above) + relative_variance(ratio->denominator, below) > MOST_VARIANCE)
        return NAN;
    return (double)above / below;
}
