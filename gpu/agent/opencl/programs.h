/* What each of the program's OpenCL programs was built from, so that kernels of one name and different code are told
 * apart. Thread-safe, and idle while the layer is not recording. */
#pragma once
#include <stdint.h>

#include "gpu/agent/opencl/layer.h"

/* Hashes, or 0 if not known. */
typedef struct {
    uint64_t source;  /* Of its text, binary or parts. */
    uint64_t code;    /* Of the source and the build's options. */
    uint64_t options; /* The text key of the build's options. */
} ProgramCode;

/* Both functions accept a NULL `program`. An entry lasts until another program gets its address. */
ProgramCode programs_code(cl_program program);
void programs_set_code(cl_program program, ProgramCode code);

/* Notes a build of `source`, with any options, and says whether kernels were launched since its first build. So
 * building a source for each device in turn does not count as a rebuild. */
bool programs_note_build(uint64_t source);

/* `hash`, with more bytes taken in. */
uint64_t programs_hash(uint64_t hash, const void *bytes, size_t size);
