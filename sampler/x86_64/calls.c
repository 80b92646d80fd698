#include "sampler/processor.h"
#include "sampler/x86_64/instruction.h"

/* How long a chain of tail calls is followed, and how many instructions are read on the way. */
enum { MAX_JUMPS = 4, MAX_INSTRUCTIONS = 50000 };
enum { MAX_CALL_BYTES = 7, MAX_PROLOGUE_INSTRUCTIONS = 24 };

static bool decode_at(const ProcessCode *code, uint64_t pc, Instruction *instruction)
{
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    return instruction_decode(bytes, process_code_read(code, pc, bytes, sizeof bytes), instruction);
}

/* Instructions cannot be read backwards, so each length is tried. */
static bool call_ends_at(const ProcessCode *code, uint64_t return_pc, Flow flow, Instruction *call)
{
    for (size_t length = 2; length <= MAX_CALL_BYTES; length++)
        if (decode_at(code, return_pc - length, call) && call->length == length && call->flow == flow)
            return true;
    return false;
}

bool processor_follows_call(const ProcessCode *code, uint64_t return_pc)
{
    Instruction call;
    return call_ends_at(code, return_pc, FLOW_CALL, &call) || call_ends_at(code, return_pc, FLOW_INDIRECT_CALL, &call);
}

typedef struct {
    const ProcessCode *code;
    uint64_t callee_pc;
    unsigned instructions_left;
} Search;

static bool can_lead_to(Search *search, uint64_t from, int jumps_left);

/* Where a PLT stub at `pc` goes now; 0 if it is none, or that cannot be read. */
static uint64_t stub_target(const ProcessCode *code, uint64_t pc)
{
    enum { ENDBR64 = 0x1e };
    Instruction jump;
    uint64_t target = 0;
    if (decode_at(code, pc, &jump) && !jump.one_byte_map && jump.opcode == ENDBR64)
        pc += jump.length;
    if (code->live && decode_at(code, pc, &jump) && jump.flow == FLOW_INDIRECT_JUMP && jump.base == X86_PC_BASE)
        live_pages_read(code->live, code->round, pc + jump.length + jump.displacement, &target, sizeof target);
    return target;
}

/* A jump through a pointer with the frame still in place is a switch's. */
static bool has_left_its_frame(const ProcessCode *code, uint64_t pc)
{
    const UnwindRule *rule = process_code_rule(code, pc);
    return !rule || rule->cfa.kind != VALUE_REGISTER_PLUS ||
           (rule->cfa.base == REGISTER_SP && rule->cfa.offset == sizeof(uint64_t));
}

/* Tail calls and cold parts are reached by jumps. What cannot be read errs towards yes. */
static bool jumps_lead_to(Search *search, uint64_t start, uint64_t end, int jumps_left)
{
    Instruction instruction;
    for (uint64_t pc = start; pc < end; pc += instruction.length) {
        if (search->instructions_left == 0 || !decode_at(search->code, pc, &instruction))
            return true;
        search->instructions_left--;
        uint64_t target = pc + instruction.length + instruction.immediate;
        bool leaves =
            (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH) && target - start >= end - start;
        if (leaves ? can_lead_to(search, target, jumps_left - 1)
                   : instruction.flow == FLOW_INDIRECT_JUMP && has_left_its_frame(search->code, pc))
            return true;
    }
    return false;
}

static bool can_lead_to(Search *search, uint64_t from, int jumps_left)
{
    const ProcessCode *code = search->code;
    uint64_t start, end, target = stub_target(code, from);
    bool has_extent = process_code_function(code, from, &start, &end);
    if (search->callee_pc - from < MAX_INSTRUCTION_BYTES || (has_extent && search->callee_pc - start < end - start))
        return true;
    if (jumps_left == 0)
        return false;
    if (target)
        return can_lead_to(search, target, jumps_left - 1);
    return has_extent ? jumps_lead_to(search, start, end, jumps_left) : address_map_find(code->map, from) != NULL;
}

bool processor_can_have_called(const ProcessCode *code, uint64_t return_pc, uint64_t callee_pc)
{
    Instruction call;
    Search search = {code, callee_pc, MAX_INSTRUCTIONS};
    /* The end of a direct call can read as an indirect one too, but the reverse seldom has a target. */
    if (call_ends_at(code, return_pc, FLOW_CALL, &call) && address_map_find(code->map, return_pc + call.immediate))
        return can_lead_to(&search, return_pc + call.immediate, MAX_JUMPS);
    return call_ends_at(code, return_pc, FLOW_INDIRECT_CALL, &call);
}

static bool is_one_byte(const Instruction *instruction, uint8_t opcode, uint8_t base)
{
    return instruction->one_byte_map && instruction->opcode == opcode && instruction->base == base &&
           !instruction->in_memory;
}

uint64_t processor_prologue_bytes(const ProcessCode *code, uint64_t pc)
{
    enum { SUBTRACT = 5 };
    uint64_t at, end, bytes = 0;
    Instruction instruction;
    if (!process_code_function(code, pc, &at, &end))
        return 0;
    for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS && at < pc; i++, at += instruction.length) {
        if (!decode_at(code, at, &instruction) || instruction.flow != FLOW_NEXT)
            break;
        if (instruction.one_byte_map && instruction.opcode >> 3 == 0x50 >> 3)
            bytes += sizeof(uint64_t);
        else if ((is_one_byte(&instruction, 0x81, X86_SP) || is_one_byte(&instruction, 0x83, X86_SP)) &&
                 instruction.reg == SUBTRACT && instruction.immediate > 0)
            bytes += instruction.immediate;
    }
    return bytes;
}
