/* The calls that compile kernels. */
#include <stdlib.h>
#include <string.h>

#include "gpu/agent/agent.h"
#include "gpu/agent/opencl/calls.h"
#include "gpu/agent/opencl/devices.h"
#include "gpu/agent/opencl/programs.h"
#include "gpu/agent/opencl/status.h"

enum { MAX_PROGRAM_DEVICES = 256 };

typedef void (*ProgramCallback)(cl_program, void *);

static bool asks_for_lines(const char *options)
{
    for (const char *at = options; at && (at = strstr(at, "-g")); at++)
        if (at == options || at[-1] == ' ')
            return true;
    return false;
}

static bool runs_on_cpu(cl_program program)
{
    cl_device_id devices[MAX_PROGRAM_DEVICES];
    size_t size = 0;
    if (DRIVER(clGetProgramInfo, program, CL_PROGRAM_DEVICES, sizeof devices, devices, &size) != CL_SUCCESS)
        return false;
    for (size_t i = 0; i < size / sizeof(cl_device_id); i++)
        if (device_is_cpu(devices[i]))
            return true;
    return false;
}

/* NULL if it is empty. The caller frees it. */
static char *program_text(cl_program program, cl_program_info which)
{
    size_t size = 0;
    DRIVER(clGetProgramInfo, program, which, 0, NULL, &size);
    char *text = size > 1 ? calloc(size + 1, 1) : NULL;
    if (text && DRIVER(clGetProgramInfo, program, which, size, text, NULL) == CL_SUCCESS)
        return text;
    free(text);
    return NULL;
}

static void send_source(cl_program program)
{
    char *source = program_text(program, CL_PROGRAM_SOURCE), *names = program_text(program, CL_PROGRAM_KERNEL_NAMES);
    uint64_t key = source ? agent_hash(RECORD_KERNEL_SOURCE, source, strlen(source)) : 0;
    if (source && names && agent_send_code_image(key, source, strlen(source)))
        agent_send(RECORD_KERNEL_SOURCE, &key, sizeof key, names, strnlen(names, RING_MAX_PAYLOAD - sizeof key));
    free(source);
    free(names);
}

/* The hashes of the program that is built from `source`, `options` and `others`, which are its headers or parts. */
static ProgramCode plan_build(Call *call, uint64_t source, const char *options, cl_uint count, const cl_program *others)
{
    if (!status_is_recording())
        return (ProgramCode){0};
    ProgramCode built = {source, source, options && *options ? agent_text(options) : 0};
    for (cl_uint i = 0; others && i < count; i++) {
        ProgramCode other = programs_code(others[i]);
        built.code = programs_hash(built.code, &other.code, sizeof other.code);
        built.source = source ? source : programs_hash(built.source, &other.source, sizeof other.source);
    }
    built.code = programs_hash(built.code, &built.options, sizeof built.options);
    call->rebuilds = programs_note_build(built.source);
    return built;
}

INTERCEPT(cl_int, clBuildProgram, cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
          ProgramCallback callback, void *data)
{
    SET_UP_CALL(clBuildProgram);
    bool has_lines =
        status_is_recording() && (asks_for_lines(options) || asks_for_lines(getenv("POCL_EXTRA_BUILD_FLAGS")));
    /* The callback may release the program. */
    bool held = has_lines && program && runs_on_cpu(program) && DRIVER(clRetainProgram, program) == CL_SUCCESS;
    /* The code is set before the build, since the build's callback may launch the program's kernels. */
    ProgramCode before = programs_code(program);
    programs_set_code(program, plan_build(&call, before.source, options, 0, NULL));
    cl_int result = DRIVER(clBuildProgram, program, count, devices, options, callback, data);
    /* A program that has kernels keeps its code. */
    if (result == CL_INVALID_OPERATION)
        programs_set_code(program, before);
    if (held && result == CL_SUCCESS)
        send_source(program);
    if (held)
        DRIVER(clReleaseProgram, program);
    return result;
}

INTERCEPT(cl_int, clCompileProgram, cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
          cl_uint header_count, const cl_program *headers, const char **header_names, ProgramCallback callback,
          void *data)
{
    SET_UP_CALL(clCompileProgram);
    programs_set_code(program, plan_build(&call, programs_code(program).source, options, header_count, headers));
    return DRIVER(clCompileProgram, program, count, devices, options, header_count, headers, header_names, callback,
                  data);
}

INTERCEPT(cl_program, clLinkProgram, cl_context context, cl_uint count, const cl_device_id *devices,
          const char *options, cl_uint part_count, const cl_program *parts, ProgramCallback callback, void *data,
          cl_int *error)
{
    SET_UP_CALL(clLinkProgram);
    ProgramCode code = plan_build(&call, 0, options, part_count, parts);
    cl_program program =
        DRIVER(clLinkProgram, context, count, devices, options, part_count, parts, callback, data, error);
    programs_set_code(program, code);
    return program;
}
