#include "sampler/unwind/aarch64/code.h"

enum { MAX_PROLOGUE_INSTRUCTIONS = 32, MAX_SET_UP_INSTRUCTIONS = 24, MAX_FUNCTION_BYTES = 16 << 10 };
enum { CALL_NUMBER = 8, UNKNOWN = -1 };

uint32_t a64_word_at(const ProcessCode *code, uint64_t pc)
{
    uint8_t bytes[A64_BYTES];
    return process_code_read(code, pc, bytes, sizeof bytes) == sizeof bytes ? a64_word(bytes) : 0;
}

/* Without the fields that most instructions have their registers and offsets in. */
static uint32_t operation_of(uint32_t word)
{
    bool is_vector_arithmetic = (word & 0x0e000000) == 0x0e000000, is_sve = (word & 0x1e000000) == 0x04000000;
    bool is_fused = (word & 0x5f000000) == 0x1f000000;
    return word & (is_sve                 ? 0xffe0e000
                   : is_fused             ? 0xffe08000
                   : is_vector_arithmetic ? 0xffe0fc00
                                          : 0x9f000000 | (word & 0x08000000 ? 0x60400000 : 0));
}

bool processor_decode(const uint8_t *code, size_t available, FlowStep *step)
{
    if (available < A64_BYTES)
        return false;
    uint32_t word = a64_word(code);
    A64Instruction instruction = a64_decode(word);
    *step = (FlowStep){.flow = instruction.flow,
                       .length = A64_BYTES,
                       .is_padding = word == A64_NOP,
                       .operation = operation_of(word),
                       .distance = instruction.immediate - A64_BYTES};
    return true;
}

uint64_t processor_prologue_bytes(const ProcessCode *code, uint64_t pc)
{
    uint64_t at, end;
    int64_t sp = 0, slot = 1;
    if (!process_code_function(code, pc, &at, &end))
        return 0;
    for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS && at < pc; i++, at += A64_BYTES) {
        A64Instruction instruction = a64_decode(a64_word_at(code, at));
        if (instruction.flow != FLOW_NEXT)
            break;
        if (instruction.base != A64_SP)
            continue;
        if (instruction.effect == A64_STORE && instruction.other == A64_LINK)
            slot = sp + instruction.immediate + (int)sizeof(uint64_t);
        sp += instruction.effect == A64_ADD && instruction.target == A64_SP ? instruction.immediate
                                                                            : instruction.base_change;
    }
    return slot <= 0 && slot > sp ? slot - sp : 0;
}

static bool is_jumped_to(const uint8_t *function, uint64_t size, uint64_t first, uint64_t last)
{
    FlowStep step;
    for (uint64_t at = 0; processor_decode(function + at, size - at, &step);) {
        at += step.length;
        if (flow_jumps(&step) && at + step.distance - first <= last - first)
            return true;
    }
    return false;
}

/* perf_event does not give a system call's number, so it is read from the move to x8 that leads straight to the call.
 */
static int64_t number_before(const uint8_t *function, uint64_t size, uint64_t call_offset)
{
    uint64_t at = call_offset;
    for (int i = 0; i < MAX_SET_UP_INSTRUCTIONS && at >= A64_BYTES; i++) {
        at -= A64_BYTES;
        A64Instruction instruction = a64_decode(a64_word(function + at));
        if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_BRANCH)
            break;
        bool is_written =
            instruction.target == CALL_NUMBER || (instruction.effect == A64_LOAD && instruction.other == CALL_NUMBER);
        if (instruction.effect != A64_STORE && is_written)
            return instruction.effect == A64_CONSTANT && !is_jumped_to(function, size, at + A64_BYTES, call_offset)
                       ? instruction.immediate
                       : UNKNOWN;
    }
    return UNKNOWN;
}

bool processor_follows_system_call(Binary *binary, uint64_t address, int64_t *number)
{
    const uint8_t *call = binary_code(binary, address - A64_BYTES, A64_BYTES);
    if (!call || a64_word(call) != A64_SYSTEM_CALL)
        return false;
    const IndexedRange *function = binary_function(binary, address - A64_BYTES);
    uint64_t size = function ? function->end - function->start : 0;
    const uint8_t *code = function && size <= MAX_FUNCTION_BYTES ? binary_code(binary, function->start, size) : NULL;
    *number = code ? number_before(code, size, address - A64_BYTES - function->start) : UNKNOWN;
    return true;
}
