/* The time that the breakpoints of --count take, as a row of its own. */
#pragma once
#include "profile/profile.h"

/* A trap comes before its function's first instruction, so its samples fall there. The pass takes those samples from
 * the function and its callers, and makes <call counting> their whole stack. Where the kernel was not sampled, the
 * samples also gain the traps' part of the unsampled time. */
void counting_traps_set_apart(Profile *profile);
