/* The opening of perf_event on every thread of a running process and its descendants. */
#pragma once
#include "sampler/perf/events.h"
#include "sampler/sink/sample_sink.h"

/* The events are enabled, and `sink` is told of the threads and mappings that were there before. */
PerfEvents *perf_attach(uint32_t pid, const PerfRequest *request, SampleSink *sink, GError **error);
