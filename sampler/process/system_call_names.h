/* The names of system calls. */
#pragma once
#include <stdint.h>

/* NULL for a number that is negative, or newer than the C library's headers. */
const char *system_call_name(int64_t number);
