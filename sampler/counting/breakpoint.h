/* A hardware breakpoint that counts arrivals at one address: in each thread of a process, and in the threads and
 * processes that they start, until those exec. */
#pragma once
#include "sampler/counting/hit_rings.h"

typedef struct {
    GArray *fds;
    GArray *ids; /* The uint64_t ids of its events, as hits name them; empty if it only counts. */
} Breakpoint;

/* It starts disabled. `rings` may be NULL. False with errno set: ENOSPC if the processor has no more. */
bool breakpoint_open(Breakpoint *breakpoint, uint32_t pid, uint64_t address, const HitRings *rings);
/* As breakpoint_open, on the calling thread alone. */
bool breakpoint_open_on_self(Breakpoint *breakpoint, uint64_t address, const HitRings *rings);
void breakpoint_close(Breakpoint *breakpoint);

void breakpoint_enable(const Breakpoint *breakpoint, bool enabled);
uint64_t breakpoint_count(const Breakpoint *breakpoint);

/* Whether every thread that had the breakpoint has ended or called exec. */
bool breakpoint_is_spent(const Breakpoint *breakpoint);
