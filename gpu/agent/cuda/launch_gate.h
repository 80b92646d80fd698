/* Keeps the program's other threads from launching while it exits. Disabling PC sampling deadlocks against a launch,
 * and a launch that meets the libraries' teardown can crash. */
#pragma once
#include <stdbool.h>

/* Around each call that launches. */
void launch_gate_enter(void);
void launch_gate_leave(void);

/* Returns once the gate is open. */
void launch_gate_pass(void);

void launch_gate_exempt_this_thread(void);
void launch_gate_close(void);

/* Waits a little for the launches that had passed the gate. False if some are still running. */
bool launch_gate_is_clear(void);

/* Reopens the gate after a delay, in case a later exit handler waits for a held thread. Most processes end first. */
void launch_gate_open_soon(void);
