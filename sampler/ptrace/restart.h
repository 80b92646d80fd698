/* The restarting of a system call that a ptrace stop fell in. The kernel treats the stop as a signal: most calls
 * restart by themselves, but some fail with EINTR, and some return with only part of their bytes. */
#pragma once
#include "sampler/ptrace/processor.h"

/* Whether the call was blocked, or about to block, when the stop came. */
bool ptrace_call_was_blocked(const SystemCall *call);

/* Estimates of CPU time, for a call that starts again from its first byte. */
typedef struct {
    uint64_t wasted_ns, whole_ns;
} RestartCost;

/* Makes the call of a stopped thread start again on its release, if that is needed and safe. A signal with a handler
 * still gives EINTR. */
RestartCost ptrace_restart_call(uint32_t pid, uint32_t tid, const SystemCall *call);
