/* If gpprof crashes or runs out of memory it says so, lets go of the program, and ends only when that does: a script or
 * a scheduler would take gpprof's end for the program's. */
#pragma once

/* Call it on the main thread. */
void crash_guard_install(void);
