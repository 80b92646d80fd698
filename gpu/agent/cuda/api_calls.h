/* The program's calls of the CUDA runtime and driver: their time, and the stacks of launches and waits.
 * A call made by another, as the driver's are by the runtime's, counts as part of the outer one. */
#pragma once
#include "gpu/agent/cuda/cupti_library.h"

void api_calls_on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *call);

/* Replaces api_calls_on_callback once the agent has handed over its last records. */
void api_calls_on_late_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *call);

/* The call that this thread is in loads code, or makes a context. */
void api_calls_note_set_up(void);
void api_calls_note_context(void);

/* Sends each function's calls and time since the previous totals, and how many kernel records are due. */
void api_calls_send_totals(void);
