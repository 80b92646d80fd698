/* When the layer records: from the program's first context, so that one which only lists devices, as MPI libraries do,
 * gets no ring and no thread. A timer hands data over, and exit handlers collect the rest. */
#pragma once
#include <stdbool.h>

/* False before the first context, if gpprof is not listening, and in a child forked while recording. */
bool lifetime_is_recording(void);

/* Says, once, that a forked child's work is not recorded, if that is why it is not. */
void lifetime_note_unrecorded_work(void);

/* The program has a way to enqueue work that the layer cannot see. It is told so if it is ever recorded. */
void lifetime_note_bypass(void);

/* Collects what is left and stops the timer, after which the layer calls the driver only on the program's behalf. */
void lifetime_finish_with_driver(void);
