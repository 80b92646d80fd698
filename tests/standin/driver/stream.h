/* Streams. Each has a timeline on the real clock, and work gets its start and end as soon as it is queued. */
#pragma once
#include "../common/driver_link.h"

struct CUstream_st {
    uint32_t id;
    CUcontext context;
    bool is_blocking;        /* it synchronises with the default stream */
    _Atomic uint64_t end_ns; /* when it falls idle */
    CUgraph capture;         /* takes its work while it is being captured */
};

CUstream stream_create(CUcontext context, bool is_blocking);

/* Turns the special handles into the current context's default stream. NULL if the context is gone. */
CUstream stream_resolve(CUstream handle);

/* Books `duration_ns` after the work that `stream` must wait for, and returns the start. If there is no such work,
 * the start is `idle_delay_ns` from now. */
uint64_t stream_reserve(CUstream stream, uint64_t duration_ns, uint64_t idle_delay_ns);

/* Spins, as the real driver does, until the clock reaches `time_ns`. */
void timeline_wait(uint64_t time_ns);
