/* Samples the threads that are off the CPU, through /proc and without waking them. Not thread-safe.
 *
 * The scheduler's accounts say how long a thread was blocked; the samples say where. Waiting for a core is not
 * blocking. */
#pragma once
#include "sampler/sample_sink.h"

typedef struct BlockedTime BlockedTime;

/* Looks at the threads that `sink` knows of. With `reads_mappings`, it also tells `sink` of the mappings that a stack
 * needs, for a source that does so only for running threads. */
BlockedTime *blocked_time_create(SampleSink *sink, bool reads_mappings);
void blocked_time_destroy(BlockedTime *blocked);

/* Looks if that is due, and returns when it next is. */
uint64_t blocked_time_poll(BlockedTime *blocked, uint64_t now_ns);
