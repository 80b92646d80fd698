/* perf_event does not give a system call's number, so it is read from the code that makes the call. */
#include "sampler/unwind/code_path.h"

enum { MAX_FUNCTION_BYTES = 16 << 10, UNKNOWN_NUMBER = -1 };

/* A flag for each byte of the function. The caller frees them. */
static bool *find_jump_targets(const uint8_t *function, uint64_t size)
{
    bool *is_target = g_new0(bool, size);
    IsaInstruction instruction;
    for (uint64_t at = 0; isa_decode(PROCESSOR, function + at, size - at, &instruction); at += instruction.length)
        if (isa_is_direct_jump(&instruction) && isa_target(&instruction, at) < size)
            is_target[isa_target(&instruction, at)] = true;
    return is_target;
}

/* Follows constants along the code that leads straight to the call. */
static int64_t number_before(const uint8_t *function, uint64_t size, uint64_t call_offset)
{
    g_autofree bool *is_target = find_jump_targets(function, size);
    Path path = {0};
    IsaInstruction instruction;
    IsaEffects effects;
    for (uint64_t at = 0;
         at <= call_offset && isa_decode_effects(PROCESSOR, function + at, size - at, &instruction, &effects);
         at += instruction.length) {
        if (is_target[at] || (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_BRANCH))
            path = (Path){0};
        Value number = path.registers[REGISTER_CALL_NUMBER];
        if (at == call_offset && number.kind == CONSTANT)
            return number.offset;
        path_apply(&path, &effects);
    }
    return UNKNOWN_NUMBER;
}

bool processor_follows_system_call(Binary *binary, uint64_t address, int64_t *number)
{
    uint64_t start = address - SYSTEM_CALL_BYTES;
    const uint8_t *call = binary_code(binary, start, SYSTEM_CALL_BYTES);
    IsaInstruction instruction;
    if (!call || !isa_decode(PROCESSOR, call, SYSTEM_CALL_BYTES, &instruction) ||
        instruction.purpose != PURPOSE_SYSTEM_CALL)
        return false;
    const IndexedRange *function = binary_function(binary, start);
    uint64_t size = function ? function->end - function->start : 0;
    const uint8_t *code = function && size <= MAX_FUNCTION_BYTES ? binary_code(binary, function->start, size) : NULL;
    *number = code ? number_before(code, size, start - function->start) : UNKNOWN_NUMBER;
    return true;
}
