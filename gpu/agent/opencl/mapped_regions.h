/* The host memory that the program has mapped from the driver's, which is how OpenCL gives pinned memory. Thread-safe.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "gpu/agent/records.h"

void mapped_regions_add(const void *start, size_t size, bool written);

/* Returns how many bytes go back to the device, or 0 if that is not known. */
size_t mapped_regions_remove(const void *start);

MemoryKind mapped_regions_memory_kind(const void *address);
