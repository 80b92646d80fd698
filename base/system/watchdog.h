/* A watchdog that kills a worker process whose work has hung: when its thread has spent an allowance of CPU time or, if
 * it is blocked, fifty times that on the wall clock. In a process that has not called watchdog_enable, all this does
 * nothing. For that process's main thread alone. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

void watchdog_enable(void);
void watchdog_start(uint64_t cpu_ms);
void watchdog_stop(void);

/* Returns the result of `work` or, once `work` has taken `cpu_ms`, jumps out of it and returns false. The process is
 * then not charged for the time. `work` must hold no lock and must not nest attempts. */
bool watchdog_attempt(bool (*work)(void *context), void *context, uint64_t cpu_ms);

/* Extends the allowance in proportion to the input's size. The total is of the bytes given since watchdog_start. */
void watchdog_allow_for_input(uint64_t bytes);
uint64_t watchdog_input_total(void);

/* Extends the wall-clock allowance, before a wait that has a limit of its own. */
void watchdog_allow_for_wait(uint64_t ms);
