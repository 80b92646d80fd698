/* A ring on each CPU, shared by all breakpoints, in which the kernel notes each hit. Not thread-safe. */
#pragma once
#include <linux/perf_event.h>

#include "sampler/sink/process_table.h"

typedef struct HitRings HitRings;

typedef struct {
    ThreadMoment thread;
    uint64_t event_id;
    uint64_t return_pc; /* 0 if the stack could not be read. */
} Hit;

/* NULL if the rings cannot be had. When a ring is filling, `epoll_fd` becomes readable until it is next waited on. */
HitRings *hit_rings_create(int epoll_fd);
void hit_rings_destroy(HitRings *rings);

int hit_rings_cpus(const HitRings *rings);

/* `prepare` makes an event record each hit; `connect` sends an open event's hits to the ring of `cpu`. */
void hit_rings_prepare(struct perf_event_attr *attributes);
bool hit_rings_connect(const HitRings *rings, int fd, int cpu);

void hit_rings_read(HitRings *rings, void (*take)(void *context, const Hit *hit), void *context);
