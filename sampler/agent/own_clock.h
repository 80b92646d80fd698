/* A perf_event clock that sends the agent's signal to the calling thread, at rates that a timer cannot reach.
 *
 * It fires only in user space, so no system call sees its signal. A page that is mapped keeps it open, so the program
 * finds no descriptor of it, and a fork does not inherit it. */
#pragma once
#include <stdint.h>

/* The page, or NULL if the clock is refused. */
void *own_clock_open(uint64_t period_ns, uint32_t tid);
void own_clock_close(void *page);
