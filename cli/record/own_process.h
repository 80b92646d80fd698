/* What gpprof changes in its own process for a recording. */
#pragma once
#include <stdbool.h>

/* Call it after the program has been forked, so that it inherits none of this. */
void own_process_part_from_program(void);

/* Whether gpprof holds descriptors up to its limit, so that it may have failed to open others. */
bool own_process_ran_out_of_descriptors(void);

/* Once the program has ended: Ctrl-C ends gpprof again, but only if saving takes so long that it must be meant. */
void own_process_allow_late_interrupt(void);

/* Ends gpprof by the signal that `wait_status` names, or returns its exit status. */
int own_process_end_like(int wait_status);
