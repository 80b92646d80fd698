/* Unified memory's records: each managed allocation moves to the device, a fault at a time, in the next kernel. */
#pragma once
#include "../common/driver_link.h"

void managed_memory_note_call(const ApiCall *call);
void managed_memory_migrate(const Operation *kernel);
