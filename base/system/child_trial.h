/* A trial, in a child process, of a call that may crash or hang in a foreign library. */
#pragma once
#include <stddef.h>

/* Runs `trial` in a silent child process, on a copy of the `size` bytes of `results` that is copied back whatever
 * happens. Returns NULL, or how it went wrong ("hung for 60 s"), for the caller to free. */
char *child_trial_run(void (*trial)(void *results), void *results, size_t size);
