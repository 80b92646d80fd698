/* Splices the Python frames of one process's launches and waits into their native stacks. */
#pragma once
#include "gpu/join/stream.h"

typedef struct PythonStacks PythonStacks;

PythonStacks *python_stacks_create(Stream *stream);
void python_stacks_destroy(PythonStacks *stacks);

/* These take a RECORD_PYTHON_CODE, and a RECORD_PYTHON_STACK, which defines one of the stream's stacks. */
void python_stacks_add_code(PythonStacks *stacks, const void *record, size_t size);
void python_stacks_add(PythonStacks *stacks, const PythonStackRecord *record, size_t tail_size);
