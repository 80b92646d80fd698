/* Ctrl-Z, put off while gpprof is attached: a thread that gpprof held could not run the program's own handler. */
#pragma once
#include <stdbool.h>

/* Does nothing if Ctrl-Z is put off already, or if SIGTSTP would not stop gpprof. */
void suspension_defer(void);

/* May be called from any thread. */
bool suspension_is_wanted(void);

/* Stops gpprof now if it was asked to meanwhile. */
void suspension_allow(void);
