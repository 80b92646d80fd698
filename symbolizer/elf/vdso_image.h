/* Copies of the vdso, which has no file. Each function returns a descriptor of a copy, or -1. */
#pragma once
#include <stdint.h>

/* The path that gpprof gives the vdso of a 32-bit process. */
#define VDSO_32_PATH "[vdso32]"

/* Every 64-bit process on the machine has the same vdso. */
int vdso_image_open_own(void);

int vdso_image_open_32_bit(uint32_t pid);
