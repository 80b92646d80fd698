/* Finds out, without running a program, which kind of ICD loader it would use. */
#pragma once
#include <stdbool.h>

/* Whether the file of `program`, which is looked for in PATH, names libOpenCL.so, would get one that has no layers, and
 * does not itself name the variable that lists drivers. False for a script, and if it cannot be told. */
bool opencl_loader_needs_listing(const char *program);
