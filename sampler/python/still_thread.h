/* Reads from outside the Python stack of a thread that is blocked or stopped, and so cannot change it. */
#pragma once
#include "base/python/stack.h"
#include "sampler/unwind/process_code.h"

typedef struct {
    uint64_t words[16 << 10];
} StillRecord;

/* `symbols` are link-time addresses. Returns the size of the record (base/python/stack.h), or 0 if the interpreter is
 * not known, or the thread's frames are not to be found. */
size_t still_thread_read(PythonSymbols symbols, uint64_t bias, const ProcessCode *process, uint32_t tid,
                         StillRecord *record);
