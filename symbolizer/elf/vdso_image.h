/* The vdso has no file. These return a descriptor of a copy, or -1. */
#pragma once
#include <stdint.h>

/* What gpprof calls that of 32-bit processes. */
#define VDSO_32_PATH "[vdso32]"

/* Every 64-bit process on the machine has the same one. */
int vdso_image_open_own(void);

int vdso_image_open_32_bit(uint32_t pid);
