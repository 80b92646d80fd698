/* The roles of addresses in PoCL's library and in the kernels that it compiles. They are told by symbols, since the
 * namer's names come too late. */
#pragma once
#include "symbolizer/binary.h"

typedef enum {
    POCL_OTHER,
    POCL_RUNS_COMMAND,
    POCL_ENDS_COMMAND, /* Which includes the program's callbacks. */
    POCL_BUILT_IN,     /* Code with no line, such as a part of sin(), in a kernel that has lines. */
} PoclFunction;

typedef struct PoclCode PoclCode;

/* PoCL keeps a kernel's code as CACHE/PROGRAM/KERNEL/WORK_GROUP_SIZE/KERNEL.so. NULL for any other path. The caller
 * frees it. */
char *pocl_code_kernel_name(const char *path);

/* `kernel` is NULL for the library. */
PoclCode *pocl_code_create(const Binary *binary, const char *kernel);
void pocl_code_destroy(PoclCode *code);

PoclFunction pocl_code_function(const PoclCode *code, uint64_t address);

/* PoCL runs a copy of an optimised kernel that has lost its lines, and leaves the original beside it. This gives the
 * original's instruction, or else `address`. */
uint64_t pocl_code_address_with_line(const PoclCode *code, uint64_t address);
