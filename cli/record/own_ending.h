/* Ends gpprof by a signal, where a shell has to see that. */
#pragma once

/* Once the program has ended: Ctrl-C ends gpprof again, but only if saving takes so long that it must be meant. */
void own_ending_allow_late_interrupt(void);

/* Ends gpprof by the signal that `wait_status` names, or returns its exit status. */
int own_ending_like(int wait_status);
