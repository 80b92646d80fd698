/* What a breakpoint's trap costs on this machine, by trials on the calling thread. */
#pragma once
#include "sampler/counting/hit_rings.h"

/* The CPU time of one trap; 0 with errno set if breakpoints do not work. */
uint64_t trap_cost_ns(const HitRings *rings);

/* The share of a trap's time in which a tick of the clock finds the thread in the kernel, from a trial of up to
 * `trial_ns`. A tick that falls in the rest is held up until the thread is back at the breakpoint. Negative if the
 * share is not known. */
double trap_cost_kernel_share(const HitRings *rings, uint64_t trial_ns);
