/* The handler of gpprof's own crashes and lack of memory. It says what happened, lets go of the program, and exits only
 * when the program does: a script or a scheduler would take gpprof's end for the program's. */
#pragma once

/* Call it on the main thread. */
void crash_guard_install(void);
