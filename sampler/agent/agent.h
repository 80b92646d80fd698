/* The host agent's life in one process. Without a sample area it samples nothing, and its wrappers only pass calls on.
 *
 * All of the agent is signal-safe, allocates only by mmap, and leaves errno alone. */
#pragma once
#include "sampler/agent/next.h"
#include "sampler/agent/preload.h"

typedef struct {
    SampleArea *area; /* Only between agent_enter and agent_leave. */
    uint32_t pid;     /* A child of vfork or of a bare clone still has its parent's here. */
    bool is_on;
    Preload preload;
} Agent;

extern __attribute__((visibility("hidden"))) Agent agent;

/* Runs before other libraries' constructors, unless one of them claims that place too. Later calls do nothing. */
void agent_start(char **environment);

/* These go around any work that makes a system call, since a seccomp filter may forbid it once the agent has stopped.
 * If the first returns false, the work and the second are left out. */
bool agent_enter(void);
void agent_leave(void);

/* As agent_enter, but false in a child of vfork or of a bare clone. */
bool agent_enter_own_process(void);

/* As agent_enter, in the handler of a tick of that thread's. */
bool agent_enter_for_tick(const void *ticks);

/* For good, and in the children from now on. When it returns, no thread is in the agent or will get its signal. */
void agent_stop(UnsampledCause cause);

/* As agent_stop, and gives the area's addresses back to the program. */
void agent_make_room(void);
