#include "gpu/agent/opencl/programs.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/agent/agent.h"
#include "gpu/agent/opencl/calls.h"
#include "gpu/agent/opencl/collector.h"
#include "gpu/agent/opencl/status.h"

enum { BUCKETS = 1021 };

typedef struct Program {
    struct Program *next;
    cl_program handle;
    ProgramCode code;
} Program;

static _Atomic(Program *) buckets[BUCKETS];

static Program *find(cl_program handle)
{
    Program *program = buckets[(uintptr_t)handle % BUCKETS];
    while (program && program->handle != handle)
        program = program->next;
    return program;
}

ProgramCode programs_code(cl_program program)
{
    const Program *entry = find(program);
    return entry ? entry->code : (ProgramCode){0};
}

void programs_set_code(cl_program program, ProgramCode code)
{
    Program *entry = find(program);
    if (entry) {
        entry->code = code;
    } else if (program && status_is_recording() && (entry = malloc(sizeof *entry))) {
        _Atomic(Program *) *bucket = &buckets[(uintptr_t)program % BUCKETS];
        *entry = (Program){*bucket, program, code};
        while (!atomic_compare_exchange_weak(bucket, &entry->next, entry))
            continue;
    }
}

/* Sources may collide in the table. The only harm is that a rebuild of the evicted source counts as a first build. */
bool programs_note_build(uint64_t source)
{
    static struct {
        _Atomic uint64_t source, kernels_before;
    } builds[BUCKETS];
    uint64_t kernels = collector_kernel_count(), place = source % BUCKETS;
    bool is_known = source && atomic_exchange(&builds[place].source, source) == source;
    if (!is_known)
        builds[place].kernels_before = kernels;
    return kernels > builds[place].kernels_before;
}

uint64_t programs_hash(uint64_t hash, const void *bytes, size_t size)
{
    uint64_t both[] = {hash, agent_hash(0, bytes, size)};
    return agent_hash(0, both, sizeof both);
}

INTERCEPT(cl_program, clCreateProgramWithSource, cl_context context, cl_uint count, const char **texts,
          const size_t *sizes, cl_int *error)
{
    TIMED_CALL(clCreateProgramWithSource);
    cl_program program = DRIVER(clCreateProgramWithSource, context, count, texts, sizes, error);
    uint64_t source = 0;
    for (cl_uint i = 0; program && i < count; i++)
        source = programs_hash(source, texts[i], sizes && sizes[i] ? sizes[i] : strlen(texts[i]));
    programs_set_code(program, (ProgramCode){source, source, 0});
    return program;
}

INTERCEPT(cl_program, clCreateProgramWithBinary, cl_context context, cl_uint count, const cl_device_id *devices,
          const size_t *sizes, const unsigned char **binaries, cl_int *statuses, cl_int *error)
{
    TIMED_CALL(clCreateProgramWithBinary);
    cl_program program = DRIVER(clCreateProgramWithBinary, context, count, devices, sizes, binaries, statuses, error);
    uint64_t source = 0;
    for (cl_uint i = 0; program && i < count; i++)
        source = binaries[i] ? programs_hash(source, binaries[i], sizes[i]) : source;
    programs_set_code(program, (ProgramCode){source, source, 0});
    return program;
}

INTERCEPT(cl_program, clCreateProgramWithIL, cl_context context, const void *il, size_t size, cl_int *error)
{
    TIMED_CALL(clCreateProgramWithIL);
    cl_program program = DRIVER(clCreateProgramWithIL, context, il, size, error);
    uint64_t source = program ? programs_hash(0, il, size) : 0;
    programs_set_code(program, (ProgramCode){source, source, 0});
    return program;
}

INTERCEPT(cl_program, clCreateProgramWithBuiltInKernels, cl_context context, cl_uint count, const cl_device_id *devices,
          const char *names, cl_int *error)
{
    TIMED_CALL(clCreateProgramWithBuiltInKernels);
    cl_program program = DRIVER(clCreateProgramWithBuiltInKernels, context, count, devices, names, error);
    programs_set_code(program, (ProgramCode){0});
    return program;
}

INTERCEPT(cl_int, clSetProgramSpecializationConstant, cl_program program, cl_uint id, size_t size, const void *value)
{
    TIMED_CALL(clSetProgramSpecializationConstant);
    cl_int result = DRIVER(clSetProgramSpecializationConstant, program, id, size, value);
    ProgramCode code = programs_code(program);
    if (result == CL_SUCCESS) {
        code.source = programs_hash(programs_hash(code.source, &id, sizeof id), value, size);
        programs_set_code(program, code);
    }
    return result;
}
