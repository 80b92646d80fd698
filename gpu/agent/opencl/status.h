/* Whether the layer is recording, and notices of work that it cannot record. Thread-safe. */
#pragma once
#include <stdbool.h>

void status_start_recording(void);

/* False before the first context, if gpprof is not listening, and in a child forked while recording. */
bool status_is_recording(void);

/* For work that goes unrecorded: in a forked child, sends one notice that says so. */
void status_note_unrecorded_work(void);

/* Notes that the program can enqueue work that the layer cannot see. status_tell_of_bypass sends the notice, once the
 * layer is recording. */
void status_note_bypass(void);
void status_tell_of_bypass(void);
