/* How soon a thread of gpprof gets a core. A sampler that waited for the program to block would never see it run. */
#pragma once
#include <stdbool.h>

/* Gives the calling thread the shortest time slice, with which it preempts others as it wakes (since Linux 6.12); or
 * the usual slice again. */
void scheduling_set_prompt(bool prompt);
