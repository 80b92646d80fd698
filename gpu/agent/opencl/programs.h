/* What each of the program's OpenCL programs was built from, so that kernels of one name and different code are told
 * apart. Thread-safe, and idle while the layer is not recording. */
#pragma once
#include <stdint.h>

#include "gpu/agent/opencl/layer.h"

/* Hashes, or 0 if not known. */
typedef struct {
    uint64_t source;  /* Of its text, binary or parts. */
    uint64_t code;    /* Of that and of how it was built. */
    uint64_t options; /* The key of their text. */
} ProgramCode;

/* Either takes NULL. An entry lasts until another program gets its address. */
ProgramCode programs_code(cl_program program);
void programs_set_code(cl_program program, ProgramCode code);

/* Notes a build of `source`, with any options, and says whether kernels were launched since it was first built.
 * Building it for each device in turn is so no repetition. */
bool programs_note_build(uint64_t source);

/* `hash`, with more bytes taken in. */
uint64_t programs_hash(uint64_t hash, const void *bytes, size_t size);
