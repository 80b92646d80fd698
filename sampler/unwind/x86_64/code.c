#include "sampler/unwind/processor.h"
#include "sampler/unwind/x86_64/instruction.h"

enum { MAX_PROLOGUE_INSTRUCTIONS = 24 };

bool processor_decode(const uint8_t *code, size_t available, FlowStep *step)
{
    enum { NOP = 0x90, LONG_NOP = 0x1f };
    X86Instruction instruction;
    if (!x86_decode(code, available, &instruction))
        return false;
    bool is_plain = instruction.map == X86_MAP_ONE_BYTE;
    *step = (FlowStep){.flow = x86_flow(&instruction),
                       .length = instruction.length,
                       .is_padding = instruction.opcode == (is_plain ? NOP : LONG_NOP),
                       .operation = instruction.opcode | is_plain << 8 | instruction.in_memory << 9,
                       .distance = instruction.immediate};
    return true;
}

static bool decode_at(const ProcessCode *code, uint64_t pc, X86Instruction *instruction)
{
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    return x86_decode(bytes, process_code_read(code, pc, bytes, sizeof bytes), instruction);
}

uint64_t processor_stub_target(const ProcessCode *code, uint64_t pc)
{
    enum { ENDBR64 = 0x1e };
    X86Instruction jump;
    uint64_t target = 0;
    if (decode_at(code, pc, &jump) && jump.map != X86_MAP_ONE_BYTE && jump.opcode == ENDBR64)
        pc += jump.length;
    if (code->live && decode_at(code, pc, &jump) && x86_flow(&jump) == FLOW_INDIRECT_JUMP && jump.base == X86_PC_BASE)
        live_pages_read(code->live, code->round, pc + jump.length + jump.displacement, &target, sizeof target);
    return target;
}

/* Linkers and the C library give theirs rules. */
UnwindRule *processor_rule_of_stub(G_GNUC_UNUSED const ProcessCode *code, G_GNUC_UNUSED uint64_t pc)
{
    return NULL;
}

static bool is_one_byte(const X86Instruction *instruction, uint8_t opcode, uint8_t base)
{
    return instruction->map == X86_MAP_ONE_BYTE && instruction->opcode == opcode && instruction->base == base &&
           !instruction->in_memory;
}

uint64_t processor_prologue_bytes(const ProcessCode *code, uint64_t pc)
{
    enum { SUBTRACT = 5 };
    uint64_t at, end, bytes = 0;
    X86Instruction instruction;
    if (!process_code_function(code, pc, &at, &end))
        return 0;
    for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS && at < pc; i++, at += instruction.length) {
        if (!decode_at(code, at, &instruction) || x86_flow(&instruction) != FLOW_NEXT)
            break;
        if (instruction.map == X86_MAP_ONE_BYTE && instruction.opcode >> 3 == 0x50 >> 3)
            bytes += sizeof(uint64_t);
        else if ((is_one_byte(&instruction, 0x81, X86_SP) || is_one_byte(&instruction, 0x83, X86_SP)) &&
                 instruction.reg == SUBTRACT && instruction.immediate > 0)
            bytes += instruction.immediate;
    }
    return bytes;
}
