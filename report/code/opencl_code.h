/* Which functions are OpenCL's: its loader, its drivers, its C++ bindings and gpprof's layer. For code_role.c. */
#pragma once
#include "report/code/code_role.h"

/* What the layer puts before the name of each call that it takes. */
#define LAYER_PREFIX "gpprof_"

/* Whether `name` is like clFinish. */
bool opencl_is_named_like_api(const char *name);

/* 0 if the function is none of those. Some drivers' libraries also serve other APIs, so they count only if
 * `only_opencl`: the program made OpenCL calls and no CUDA calls. */
CodeRole opencl_role(const FunctionRow *function, const char *module, bool only_opencl);

/* Whether it is a compiler, as drivers use them. */
bool opencl_is_compiler(const char *module);
