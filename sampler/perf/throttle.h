/* Throttled time. Where samples come too fast, the kernel stops a thread's event until its next tick. The thread's next
 * sample stands for that time too. Not thread-safe. */
#pragma once
#include "profile/profile.h"

typedef struct Throttle Throttle;

Throttle *throttle_create(uint64_t tick_ns);
void throttle_destroy(Throttle *throttle);

void throttle_begin(Throttle *throttle, uint32_t tid, uint64_t time_ns);
void throttle_end(Throttle *throttle, uint32_t tid, uint64_t time_ns);

/* The thread's throttled time since this was last asked. */
uint64_t throttle_take_ns(Throttle *throttle, uint32_t tid);
