/* Software-clock events on every CPU for one process and all that it starts, and their records in time order. */
#pragma once
#include <glib.h>
#include <linux/perf_event.h>

#include "sampler/perf/pace.h"
#include "sampler/sink/sample_sink.h"

typedef struct PerfEvents PerfEvents;

/* `record` is whole and contiguous, and borrowed for the call. A sample starts with `origin`; others end with it.
 * `in_force_ns` is the period of the pace that was set when it was made, or of pace 0 on a CPU that has no other. */
typedef void PerfHandler(void *context, const struct perf_event_header *record, ThreadMoment origin,
                         uint64_t in_force_ns);

typedef struct {
    uint64_t periods_ns[PERF_PACES];
    bool at_exec;            /* Sampling begins at the threads' next exec, and not at perf_events_enable. */
    unsigned local_ranks;    /* As in SampleTarget. */
    bool needs_whole_stacks; /* Likewise. */
} PerfRequest;

/* Follows the uint32_t `tids`, and what they start from now on. Threads that have gone are passed over. */
PerfEvents *perf_events_open(const GArray *tids, const PerfRequest *request, GError **error);
void perf_events_enable(PerfEvents *events);
void perf_events_close(PerfEvents *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfEvents, perf_events_close)

/* Runs that pace's clock beside the one of pace 0, in all threads. To be called after each read, changed or not. */
void perf_events_set_pace(PerfEvents *events, unsigned pace);

/* Sets `error` to what the errno of perf_event_open means, and how to be allowed. */
void perf_events_explain_refusal(GError **error, int reason);

/* Whether time in the kernel gives samples; an ordinary user is usually refused that. */
bool perf_events_sample_kernel(const PerfEvents *events);

/* All the time on a CPU so far, in the kernel too, with what interrupts and a hypervisor took of it. */
uint64_t perf_events_counted_ns(const PerfEvents *events);

/* How much of a stack a sample holds, on the CPUs that gpprof may run on. It depends on lockable memory. */
size_t perf_events_stack_bytes(const PerfEvents *events);

/* NULL if that is enough for nearly all stacks; else what the user can do. */
const char *perf_events_short_copy_cure(const PerfEvents *events);

/* A descriptor that is readable when a ring is filling. */
int perf_events_fd(const PerfEvents *events);

/* Makes that descriptor readable at `time_ns` too. */
void perf_events_wake_at(PerfEvents *events, uint64_t time_ns);

/* Hands over the records made up to `until_ns`, which must be in the past: then none can come after a record that
 * depends on it, such as a sample in a new mapping. */
void perf_events_read(PerfEvents *events, uint64_t until_ns, PerfHandler *handler, void *context);
