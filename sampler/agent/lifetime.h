/* The host agent's life in one process: its start and stop, and its way through fork, dlclose and exit. Without a
 * sample area the agent samples nothing, and its wrappers only pass calls on. */
#pragma once
#include "sampler/agent/agent.h"

/* Runs before other libraries' constructors, unless one of them claims that place too. Later calls do nothing. */
void agent_start(char **environment);

/* Looks for an interpreter in a handle of dlopen, and wakes a dormant agent if there is one. */
void agent_seek_python(void *library, void *(*find_symbol)(void *library, const char *name));

/* Stops sampling for good, in this process and its later children. When it returns, no thread is in the agent or
 * will get a tick. */
void agent_stop(UnsampledCause cause);

/* As agent_stop, and gives the area's addresses back to the program. */
void agent_make_room(void);
