/* What the timer sampler needs to know of the running kernel. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* False under gVisor, which may claim any release, but whose CPU clocks advance only by ticks. */
bool tick_kernel_has_exact_clocks(void);

/* Whether a CPU timer's signal is raised only as a thread returns to user space, so that no system call ever sees it.
 * Otherwise the timer counts user time alone, and the agent stops it around calls. */
bool tick_kernel_spares_calls(void);

/* How often the scheduler ticks, and so the most often that a timer can fire. */
uint64_t tick_kernel_period_ns(void);

/* The file name of the host agent for this kernel. */
const char *tick_kernel_agent_name(void);
