/* The profile's metric for each counter: its row, its total, its samples and its notices. Not thread-safe. */
#pragma once
#include "sampler/perf/events.h"
#include "sampler/sink/sample_sink.h"

typedef struct PerfMetrics PerfMetrics;

/* `kinds` are those that `events` was opened with. */
PerfMetrics *perf_metrics_create(const PerfEventKind *const *kinds, PerfEvents *events, SampleSink *sink);

/* Adds the notices. */
void perf_metrics_destroy(PerfMetrics *metrics);

/* These go before and after each reading of the rings, up to `until_ns`. */
void perf_metrics_begin_round(PerfMetrics *metrics);
void perf_metrics_end_round(PerfMetrics *metrics, uint64_t until_ns);

/* For the sample of a counter's ring that has that `id`. */
void perf_metrics_add_sample(PerfMetrics *metrics, const PerfRecord *record, uint64_t id, RawSample sample);

/* For the other records of the counters' rings. */
void perf_metrics_note_record(PerfMetrics *metrics, const PerfRecord *record);

void perf_metrics_end_thread(PerfMetrics *metrics);
