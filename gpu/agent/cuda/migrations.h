/* Unified memory: sums CUPTI's many small records of page moves and, on request, faults. */
#pragma once
#include "gpu/agent/cuda/cupti_library.h"

/* Once the driver has initialised. */
void migrations_start(void);

/* Notes that the program uses managed memory, so that the user gets a notice if migrations cannot be traced. */
void migrations_expect(void);

void migrations_add(const CUpti_Activity *activity);
void migrations_send(void);
