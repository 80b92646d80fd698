/* The durations of one API function's calls, until they are sent. It starts as zeros. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    _Atomic uint64_t count, total_ns, set_up_count, set_up_ns, max_ns;
    _Atomic(atomic_uint *) bins; /* Made at the first call. */
} CallTimes;

/* Thread-safe. Calls that set something up are summed apart, since they would hide what the usual calls cost. */
void call_times_add(CallTimes *times, uint64_t ns, bool sets_up);

/* On one thread at a time. What does not fit in the ring stays for the next time. */
void call_times_send(CallTimes *times, uint64_t name, bool blocking);

void call_times_forget(CallTimes *times);
