/* Runs code that hands untrusted bytes to libelf, libdw or libiberty, and comes back even if that code crashes, fails
 * an assertion, overflows its stack or loops. The first call takes SIGSEGV and SIGFPE for the whole process; outside a
 * guard they do what they did before. Thread-safe, and guards may nest. A guard's timer may
 * interrupt the thread once after it.
 *
 * Abandoned work runs no cleanup: it must hold no lock, and what it was changing must not be used or freed again. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { FAULT_GUARD_TICK_MS = 50 };

/* Takes the whole ticks of CPU time that `work` uses from `*allowance_ms`, so quick calls are free, and gives up when
 * none is left. Returns whether `work` finished. */
bool fault_guard_run(void (*work)(void *context), void *context, int64_t *allowance_ms);

/* Work may take time in proportion to its input: this adds to the allowance of the guard that is running, if any. */
void fault_guard_allow_for(uint64_t input_bytes);

/* Leaves the innermost guard as a fault would, or else aborts. */
void fault_guard_abandon(void) __attribute__((noreturn));
