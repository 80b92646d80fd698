/* What gpprof changes in its own process for a recording. */
#pragma once
#include <stdbool.h>

/* Call it after the program has been forked, so that it inherits none of this. */
void own_process_part_from_program(void);

/* Whether gpprof holds descriptors up to its limit, so that it may have failed to open others. */
bool own_process_ran_out_of_descriptors(void);
