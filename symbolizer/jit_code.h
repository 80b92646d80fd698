/* The code of one process that is in no file, named from its /tmp/perf-PID.map as that grows. Not thread-safe. */
#pragma once
#include "profile/builder.h"
#include "symbolizer/binary.h"
#include "symbolizer/namer.h"

typedef struct JitCode JitCode;

/* Does nothing until the first point is asked for. */
JitCode *jit_code_create(uint32_t pid, ProfileBuilder *builder, Namer *namer);

/* Reads the map once more, for compilers that write it at exit. */
void jit_code_destroy(JitCode *jit);

/* The point has its frame and no unwind rule, and is borrowed for this `round`. Code that is put where other code was
 * gets new points. */
CodePoint *jit_code_point(JitCode *jit, uint64_t pc, uint64_t round);
