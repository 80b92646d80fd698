/* gpprof's own death by a signal, for when a shell must see the signal and not an exit status. */
#pragma once

/* Call it once the program has ended. After 2 s more, Ctrl-C ends gpprof: an earlier one was meant for the program. */
void own_ending_allow_late_interrupt(void);

/* Ends gpprof by the signal that `wait_status` names, or returns its exit status. */
int own_ending_like(int wait_status);
