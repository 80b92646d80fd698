/* The call graph in .nv.callgraph: which kernels reach a device function that has a section of its own. A call through
 * a pointer reaches every function of that prototype whose address is taken. */
#pragma once
#include "symbolizer/cubin/functions.h"

typedef struct CubinCalls CubinCalls;

/* Sets `*damaged` if it had to leave a call out. */
CubinCalls *cubin_calls_create(const CubinElf *file, bool *damaged);
void cubin_calls_destroy(CubinCalls *calls);

/* Appends to `kernels`, once each, the borrowed symbols of the kernels that are or that reach `callee`. */
void cubin_calls_find_kernels(const CubinCalls *calls, const CubinFunctions *functions, const CubinFunction *callee,
                              GPtrArray *kernels);

/* Appends the symbols of the kernels that reach any device function with a section of its own. */
void cubin_calls_find_calling_kernels(const CubinCalls *calls, const CubinFunctions *functions, GPtrArray *kernels);
