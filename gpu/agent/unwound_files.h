/* Remembers the loaded files whose code has been in a launch stack, to tell when one has gone. Thread-safe. */
#pragma once
#include <stdbool.h>

/* The addresses must be in the calling thread's stack, so that their files stay loaded meanwhile. */
void unwound_files_add(void *const *return_addresses, int count);

/* False if a remembered file has been unloaded and is not back in its place, or if there were too many to remember. */
bool unwound_files_remain(void);
