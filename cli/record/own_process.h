/* What gpprof changes in its own process for a recording. */
#pragma once
#include <stdbool.h>

/* Raises gpprof's soft resource limits to the hard ones. The soft ones are meant for the program, and gpprof keeps open
 * every binary that the program maps. */
void own_process_lift_limits(void);

/* Lifts those limits, sets gpprof's umask and signal handling, and lets go of inherited descriptors. Call it after the
 * program has been forked, so that the program inherits none of the changes. */
void own_process_part_from_program(void);

/* Whether gpprof holds descriptors up to its limit, so that it may have failed to open others. */
bool own_process_ran_out_of_descriptors(void);
