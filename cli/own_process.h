/* What gpprof changes in its own process for a recording. */
#pragma once

/* Call it after the program has been forked, so that it inherits none of this. */
void own_process_part_from_program(void);
