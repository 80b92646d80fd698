/* The time that the breakpoints of --count take, as a row of its own. */
#pragma once
#include "profile/profile.h"

/* A trap comes before its function's first instruction, so that is where its samples fall. This takes them from the
 * function and its callers, and makes <call counting> their whole stack. Where the kernel was not sampled, they
 * also take the traps' part of the time that has no samples. */
void counting_traps_set_apart(Profile *profile);
