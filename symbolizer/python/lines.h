/* The line tables of CPython's code objects, which have had three formats since 3.9. Any bytes are safe. */
#pragma once
#include "base/python/code.h"

/* The line of the instruction at `offset`, in Python 3.`minor`; 0 if it has none. */
uint32_t python_line_at(const PythonCode *code, unsigned minor, int64_t offset);
