/* The program can overwrite its ring, and one wild number would make the whole profile unreadable. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "gpu/agent/records.h"

bool record_is_sound(uint32_t type, const void *payload, size_t size);

/* Of the part before its array or text, if it has one. */
size_t record_head_size(RecordType type);
