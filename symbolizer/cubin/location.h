/* What a cubin says of an address, for one function of the inline chain there. */
#pragma once
#include <stdint.h>

/* Strings live as long as the cubin. What is not known is NULL or 0. */
typedef struct {
    const char *symbol; /* The function's own linkage name, with no `$KERNEL$` prefix. */
    const char *file;   /* For an outer function, the file and line of the inlined call. */
    uint32_t line;
} CubinLocation;
