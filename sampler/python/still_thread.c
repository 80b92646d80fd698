#include "sampler/python/still_thread.h"

#include <dlfcn.h>

#include "base/python/code.h"

typedef struct {
    PythonMemory memory;
    const ProcessCode *process;
    uint32_t tid_offset;
} OutsideMemory;

static bool read_outside(PythonMemory *memory, uint64_t address, void *copy, size_t size)
{
    const ProcessCode *process = ((OutsideMemory *)memory)->process;
    return live_pages_read(process->live, process->round, address, copy, size) == size;
}

/* glibc tells debuggers where a pthread_t leads to its tid. Under another C library no thread matches. */
static uint32_t find_tid_offset(void)
{
    enum { BITS, COUNT, OFFSET };
    static const uint32_t *field;
    field = field ? field : dlsym(RTLD_DEFAULT, "_thread_db_pthread_tid");
    return field ? field[OFFSET] : 0;
}

static bool has_tid(PythonMemory *memory, uint64_t thread, uint64_t tid)
{
    return python_int(memory, thread, ((OutsideMemory *)memory)->tid_offset) == tid;
}

size_t still_thread_read(PythonSymbols symbols, uint64_t bias, const ProcessCode *process, uint32_t tid,
                         StillRecord *record)
{
#define RELOCATE(field, name) symbols.field += symbols.field ? bias : 0;
    PYTHON_SYMBOLS(RELOCATE)
    PythonInterpreter python = {.symbols = symbols};
    OutsideMemory outside = {{.read = read_outside}, process, find_tid_offset()};
    uint64_t state = outside.tid_offset && python_identify(&python, &outside.memory)
                         ? python_find_state(&python, &outside.memory, has_tid, tid)
                         : 0;
    if (!state)
        return 0;
    python_stack_read(&python, &outside.memory, state, (PythonStack *)record, PYTHON_MAX_FRAMES);
    return python_stack_describe(&python, &outside.memory, NULL, (PythonStack *)record, sizeof *record);
}
