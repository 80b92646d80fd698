#include "sampler/ptrace/leftovers.h"

#include "base/system/clock.h"
#include <stdatomic.h>

enum { TURN_NS = 10000000 };

static struct {
    Tracer *tracer;
    PtraceStops *stops;
    atomic_bool ending;
    _Atomic uint32_t waiting_pid;
    _Atomic uint64_t moved_ns;
} leftovers;

static void serve_all(G_GNUC_UNUSED void *context)
{
    for (uint64_t left_bytes = 0; ptrace_stops_count(leftovers.stops) && !leftovers.ending;) {
        ptrace_stops_serve(leftovers.stops, clock_ns(CLOCK_MONOTONIC) + TURN_NS);
        UnfinishedTransfers transfers = ptrace_stops_transfers(leftovers.stops);
        if (transfers.left_bytes != left_bytes)
            leftovers.moved_ns = clock_ns(CLOCK_MONOTONIC);
        left_bytes = transfers.left_bytes;
        leftovers.waiting_pid = transfers.pid;
    }
}

void ptrace_leftovers_adopt(Tracer *tracer, PtraceStops *stops)
{
    ptrace_stops_retire(stops);
    leftovers.tracer = tracer;
    leftovers.stops = stops;
    leftovers.waiting_pid = ptrace_stops_transfers(stops).pid;
    leftovers.moved_ns = clock_ns(CLOCK_MONOTONIC);
    tracer_start(tracer, serve_all, NULL);
}

uint32_t ptrace_leftovers_waiting(uint64_t *moved_ns)
{
    *moved_ns = leftovers.moved_ns;
    return leftovers.waiting_pid;
}

void ptrace_leftovers_end(void)
{
    if (!leftovers.tracer)
        return;
    leftovers.ending = true;
    tracer_wait(leftovers.tracer, NULL);
    g_clear_pointer(&leftovers.tracer, tracer_destroy);
    g_clear_pointer(&leftovers.stops, ptrace_stops_destroy);
    leftovers.waiting_pid = 0;
}
