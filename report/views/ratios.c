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

static double unsampled_share(const Metric *metric)
{
    return (double)(metric->unsampled + metric->unplaced) / MAX(metric->total, 1);
}

double ratio_of_function(const Ratio *ratio, const Function *function)
{
    uint64_t above = function->cost[ratio->numerator->index].self;
    uint64_t below = function->cost[ratio->denominator->index].self;
    /* Where one metric has lost more samples than the other, every row's ratio leans that way. */
    double bias = unsampled_share(ratio->numerator) - unsampled_share(ratio->denominator);
    double variance = relative_variance(ratio->numerator, above) + relative_variance(ratio->denominator, below);
    if (function->label.kind == LABEL_UNSAMPLED || variance + bias * bias > MOST_VARIANCE)
        return NAN;
    return (double)above / below;
}
