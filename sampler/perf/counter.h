/* One event beside time, opened with all the rungs of its ladder on every CPU and thread. It counts the event, steers
 * the ladder and says what each sample stands for. Not thread-safe.
 *
 * A software event's top rung is always on, so it has the exact count. A hardware event has a gauge on each CPU, a
 * clock that takes no samples: where the rungs ran for less time than the gauge, because the kernel gave the
 * processor's counters to events in turns, that CPU's counts and samples are scaled up. */
#pragma once
#include "sampler/perf/core_kinds.h"
#include "sampler/perf/ladder.h"
#include "sampler/perf/rings.h"

typedef struct PerfCounter PerfCounter;

/* A hardware event's samples go to the ring of that number, and a software event's to a ring for each level, from that
 * number on. Several counters may share rings. */
PerfCounter *perf_counter_create(const PerfEventKind *event, unsigned first_ring, unsigned frequency_hz,
                                 bool takes_turns);
void perf_counter_destroy(PerfCounter *counter);

typedef struct {
    PerfRings *rings;
    size_t ring_bytes;
    struct perf_event_attr attributes; /* All but the event and its period. Samples have PERF_SAMPLE_ID. */
    pid_t tid;
    int cpu;
    const CoreKind *core;
} CounterSite;

/* A thread that has gone, and a CPU that lacks the event, are passed over. Leaves errno set on failure. */
RingsResult perf_counter_open(PerfCounter *counter, const CounterSite *site);

/* For sites that are not enabled by an exec. */
void perf_counter_enable(PerfCounter *counter);

void perf_counter_end_thread(PerfCounter *counter);

/* These go before and after each reading of the rings, up to `until_ns`. */
void perf_counter_read(PerfCounter *counter);
void perf_counter_steer(PerfCounter *counter, uint64_t until_ns);

/* How many events the sample with that `id` stands for; 0 if it is another counter's, or is to be dropped. */
uint64_t perf_counter_weigh(PerfCounter *counter, const PerfRings *rings, const PerfRecord *record, uint64_t id);

/* The count between `start_ns` and `until_ns`, as far as it has been read. It is interpolated at either end, so it must
 * be asked for after every read. */
uint64_t perf_counter_total(PerfCounter *counter, uint64_t start_ns, uint64_t until_ns);

/* The share of the program's CPU time in which the event was counted. */
double perf_counter_coverage(const PerfCounter *counter);

/* The name of a kind of core that lacks the event, or NULL. */
const char *perf_counter_lacking_core(const PerfCounter *counter);
