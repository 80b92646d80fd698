/* The transfers that are unfinished when sampling ends. They go on in the background, since only the tracer that holds
 * a thread can finish its call. */
#pragma once
#include "sampler/process/tracer.h"
#include "sampler/ptrace/stops.h"

/* Takes ownership of both arguments. Call it for at most one source in gpprof's life. */
void ptrace_leftovers_adopt(Tracer *tracer, PtraceStops *stops);

/* A process that still waits in a transfer, or 0. `moved_ns` is when bytes last moved, by CLOCK_MONOTONIC. */
uint32_t ptrace_leftovers_waiting(uint64_t *moved_ns);

/* Lets go of the threads. A call that is still unfinished returns short. */
void ptrace_leftovers_end(void);
