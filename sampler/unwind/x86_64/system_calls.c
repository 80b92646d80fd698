/* perf_event does not give a system call's number, so it is read from the code that makes the call. */
#include "sampler/unwind/processor.h"
#include "sampler/unwind/x86_64/instruction.h"

enum { SYSCALL_BYTES = 2, MAX_FUNCTION_BYTES = 16 << 10, UNKNOWN = -1 };
enum { MOVE_CONSTANT = 0xb8, MOVE_TO = 0x89, MOVE_FROM = 0x8b, LOAD_ADDRESS = 0x8d, XOR = 0x31 };

/* Any instruction but the few that set up arguments may change any register. */
static void follow(const X86Instruction *instruction, int64_t values[X86_REGISTERS])
{
    uint8_t opcode = instruction->map == X86_MAP_ONE_BYTE ? instruction->opcode : 0;
    bool to_register = !instruction->in_memory;
    if ((opcode & ~7) == MOVE_CONSTANT) {
        values[instruction->base] = instruction->immediate;
    } else if (opcode == MOVE_FROM || opcode == LOAD_ADDRESS) {
        values[instruction->reg] = to_register ? values[instruction->base] : UNKNOWN;
    } else if (opcode == MOVE_TO && to_register) {
        values[instruction->base] = values[instruction->reg];
    } else if (opcode == XOR && to_register) {
        values[instruction->base] = instruction->base == instruction->reg ? 0 : UNKNOWN;
    } else if (opcode != MOVE_TO) {
        memset(values, UNKNOWN, X86_REGISTERS * sizeof *values);
    }
}

static int64_t number_before(const uint8_t *code, uint64_t size, uint64_t call_offset)
{
    g_autofree bool *is_target = g_new0(bool, size);
    X86Instruction instruction;
    for (uint64_t at = 0; at < size && x86_decode(code + at, size - at, &instruction);) {
        at += instruction.length;
        if ((x86_flow(&instruction) == FLOW_BRANCH || x86_flow(&instruction) == FLOW_JUMP) &&
            at + instruction.immediate < size)
            is_target[at + instruction.immediate] = true;
    }
    int64_t values[X86_REGISTERS];
    for (uint64_t at = 0; at <= call_offset && x86_decode(code + at, size - at, &instruction);
         at += instruction.length) {
        if (at == 0 || is_target[at])
            memset(values, UNKNOWN, sizeof values);
        if (at == call_offset)
            return values[0];
        follow(&instruction, values);
    }
    return UNKNOWN;
}

bool processor_follows_system_call(Binary *binary, uint64_t address, int64_t *number)
{
    const uint8_t *call = binary_code(binary, address - SYSCALL_BYTES, SYSCALL_BYTES);
    if (!call || call[0] != 0x0f || call[1] != 0x05)
        return false;
    const IndexedRange *function = binary_function(binary, address - SYSCALL_BYTES);
    uint64_t size = function ? function->end - function->start : 0;
    const uint8_t *code = function && size <= MAX_FUNCTION_BYTES ? binary_code(binary, function->start, size) : NULL;
    *number = code ? number_before(code, size, address - SYSCALL_BYTES - function->start) : UNKNOWN;
    return true;
}
