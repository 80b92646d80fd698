/* Checks each record before it is joined. The program can overwrite its ring, and one wild number would make the
 * whole profile unreadable. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "gpu/agent/records.h"

bool record_is_sound(uint32_t type, const void *payload, size_t size);

/* The size of a record without its array or text. */
size_t record_head_size(RecordType type);
