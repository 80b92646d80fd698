/* Samples of the threads that are off the CPU, taken by reading their /proc files at random moments, which does not
 * wake them. Not thread-safe.
 *
 * The scheduler's accounts say how long a thread was blocked; the stack pointer and PC in /proc say where. Waiting for
 * a core is not blocking. */
#pragma once
#include "sampler/sink/sample_source.h"

typedef struct BlockedTime BlockedTime;

/* Looks at the threads that `source` tells `sink` of. Borrows both. */
BlockedTime *blocked_time_create(SampleSink *sink, SampleSource *source);
void blocked_time_destroy(BlockedTime *blocked);

/* Looks at the threads if a look is due, and returns the time of the next look. */
uint64_t blocked_time_poll(BlockedTime *blocked, uint64_t now_ns);

/* Accounts for the time from the last look to the end of the recording. */
void blocked_time_finish(BlockedTime *blocked, uint64_t end_ns);
