#include "sampler/perf/metrics.h"

/* Switching a hardware counter's rungs leaves it off for a moment, which is scaled for but not worth a notice. */
static const double FULL_COVERAGE = 0.98;
static const double ENOUGH_SAMPLED = 0.9;
enum { CHANCE_SAMPLES = 8, NOTABLE_CUT_PERCENT = 1 };

typedef struct {
    const PerfEventKind *kind;
    PerfCounter *counter;
    ProfileId row;
    uint64_t sampled, largest; /* The sum of the samples' values, and the largest value. */
    uint64_t counted;          /* The count at this round's beginning, which is after all the round's samples. */
} Metric;

struct PerfMetrics {
    PerfEvents *events;
    SampleSink *sink;
    Metric metrics[MAX_EVENTS], *end;
    uint64_t samples, cut_samples;
    bool was_throttled;
    bool has_thread_ended; /* In this round. */
};

PerfMetrics *perf_metrics_create(const PerfEventKind *const *kinds, PerfEvents *events, SampleSink *sink)
{
    const GPtrArray *counters = perf_events_counters(events);
    PerfMetrics *metrics = g_new(PerfMetrics, 1);
    *metrics = (PerfMetrics){events, sink, .end = metrics->metrics + counters->len};
    for (guint i = 0; i < counters->len; i++) {
        MetricRow row = {.name = kinds[i]->name, .unit = UNIT_COUNT};
        ProfileId id = profile_builder_add(sample_sink_builder(sink), TABLE_METRIC, &row);
        metrics->metrics[i] = (Metric){kinds[i], counters->pdata[i], .row = id};
    }
    return metrics;
}

static void add_notices_of(const Metric *metric, ProfileBuilder *builder)
{
    double coverage = perf_counter_coverage(metric->counter);
    if (coverage == 0)
        profile_builder_notice(builder, "There is no count of %s: other events held the processor's counters.",
                               metric->kind->name);
    else if (coverage < FULL_COVERAGE)
        profile_builder_notice(builder,
                               "The figures for %s are scaled up from the %.0f%% of the time in which it had one of "
                               "the processor's counters: sample fewer events at once.",
                               metric->kind->name, 100 * coverage);
    uint64_t total = ((const MetricRow *)profile_builder_row(builder, TABLE_METRIC, metric->row))->total;
    if (metric->sampled + CHANCE_SAMPLES * MAX(metric->largest, 1) < total * ENOUGH_SAMPLED)
        profile_builder_notice(builder,
                               "Many %s are <unsampled>: they came faster than gpprof could read their samples, or in "
                               "threads that had too few.",
                               metric->kind->name);
    if (perf_counter_lacking_core(metric->counter))
        profile_builder_notice(builder, "The %s cores have no counter of %s, so it leaves out what ran on them.",
                               perf_counter_lacking_core(metric->counter), metric->kind->name);
}

void perf_metrics_destroy(PerfMetrics *metrics)
{
    ProfileBuilder *builder = sample_sink_builder(metrics->sink);
    StackCopy copy = perf_events_counter_copy(metrics->events);
    for (const Metric *metric = metrics->metrics; metric < metrics->end; metric++)
        add_notices_of(metric, builder);
    if (metrics->end > metrics->metrics && !perf_events_sample_kernel(metrics->events))
        profile_builder_notice(builder, "Events within system calls are not counted, since this user may not sample "
                                        "the kernel: set the sysctl kernel.perf_event_paranoid to 1.");
    if (metrics->was_throttled)
        profile_builder_notice(builder, "The kernel throttled the sampling of a hardware event, which was not counted "
                                        "meanwhile: lower the rate with -F.");
    if (copy.cure && metrics->cut_samples * 100 > metrics->samples * NOTABLE_CUT_PERCENT)
        profile_builder_notice(builder,
                               "Little memory may be locked, so an event's sample has only %zu KB of its stack and "
                               "deeper callers may be missing: %s.",
                               copy.bytes >> 10, copy.cure);
    g_free(metrics);
}

void perf_metrics_begin_round(PerfMetrics *metrics)
{
    for (Metric *metric = metrics->metrics; metric < metrics->end; metric++) {
        perf_counter_read(metric->counter);
        metric->counted = perf_counter_total(metric->counter, sample_sink_start_ns(metrics->sink), UINT64_MAX);
    }
}

void perf_metrics_end_round(PerfMetrics *metrics, uint64_t until_ns)
{
    /* If the thread that ended was the last, no part of the count can have come after `until_ns`. */
    uint64_t end_ns = metrics->has_thread_ended ? UINT64_MAX : until_ns;
    metrics->has_thread_ended = false;
    for (const Metric *metric = metrics->metrics; metric < metrics->end; metric++) {
        MetricRow *row = profile_builder_edit(sample_sink_builder(metrics->sink), TABLE_METRIC, metric->row);
        row->total = perf_counter_total(metric->counter, sample_sink_start_ns(metrics->sink), end_ns);
        perf_counter_steer(metric->counter, until_ns);
    }
}

void perf_metrics_add_sample(PerfMetrics *metrics, const PerfRecord *record, uint64_t id, RawSample sample)
{
    if (record->origin.time_ns < sample_sink_start_ns(metrics->sink))
        return;
    for (Metric *metric = metrics->metrics; metric < metrics->end; metric++) {
        uint64_t value = perf_counter_weigh(metric->counter, perf_events_rings(metrics->events), record, id);
        /* By chance, samples can stand for more events than there were, and would raise the reported total. */
        value = MIN(value, metric->counted - MIN(metric->sampled, metric->counted));
        if (!value)
            continue;
        sample.metric = metric->row;
        sample.is_exact |= !event_kind_is_hardware(metric->kind);
        metric->sampled += value;
        metric->largest = MAX(metric->largest, value);
        metrics->samples++;
        metrics->cut_samples +=
            stack_is_late(sample_sink_unwind(metrics->sink, &sample)) && sample.stack_size == sample.stack_capacity;
        /* During exec and exit, a thread has no function to take the event. */
        sample.in_kernel &= !metric->kind->is_kernels || !sample_sink_has_frames(metrics->sink);
        sample_sink_add(metrics->sink, &sample, value);
    }
}

void perf_metrics_note_record(PerfMetrics *metrics, const PerfRecord *record)
{
    metrics->was_throttled |= record->header->type == PERF_RECORD_THROTTLE;
}

void perf_metrics_end_thread(PerfMetrics *metrics)
{
    metrics->has_thread_ended = true;
    for (const Metric *metric = metrics->metrics; metric < metrics->end; metric++)
        perf_counter_end_thread(metric->counter);
}
