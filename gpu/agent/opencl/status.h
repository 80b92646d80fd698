/* Whether the layer is recording, and notices of work that it cannot record. Thread-safe. */
#pragma once
#include <stdbool.h>

void status_start_recording(void);

/* False before the first context, if gpprof is not listening, and in a child forked while recording. */
bool status_is_recording(void);

/* Says, once, that a forked child's work is not recorded, if that is why it is not. */
void status_note_unrecorded_work(void);

/* The program has a way to enqueue work that the layer cannot see. The second call says so, once it is recording. */
void status_note_bypass(void);
void status_tell_of_bypass(void);
