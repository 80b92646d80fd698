#include "sampler/unwind/processor.h"

/* How long a chain of tail calls is followed, and how many instructions are read on the way. */
enum { MAX_JUMPS = 4, MAX_INSTRUCTIONS = 50000 };

bool processor_decode_at(const ProcessCode *code, uint64_t pc, IsaInstruction *instruction, IsaEffects *effects)
{
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    size_t size = pc % INSTRUCTION_ALIGNMENT ? 0 : process_code_read(code, pc, bytes, sizeof bytes);
    return effects ? isa_decode_effects(PROCESSOR, bytes, size, instruction, effects)
                   : isa_decode(PROCESSOR, bytes, size, instruction);
}

bool processor_decode_stub(const ProcessCode *code, uint64_t pc, IsaStub *stub)
{
    uint8_t bytes[MAX_STUB_BYTES];
    return isa_decode_stub(PROCESSOR, bytes, process_code_read(code, pc, bytes, sizeof bytes), pc, stub);
}

/* Where a linker's stub at `pc` goes now; 0 if it is no stub, or its pointer cannot be read. */
static uint64_t stub_target(const ProcessCode *code, uint64_t pc)
{
    IsaStub stub;
    if (!processor_decode_stub(code, pc, &stub))
        return 0;
    if (stub.slot && code->live)
        live_pages_read(code->live, code->round, stub.slot, &stub.target, sizeof stub.target);
    return processor_strip_signature(stub.target);
}

static bool call_ends_at(const ProcessCode *code, uint64_t return_pc, Flow flow, IsaInstruction *call)
{
    uint8_t bytes[LONGEST_CALL];
    size_t size = return_pc % INSTRUCTION_ALIGNMENT ? 0 : sizeof bytes;
    /* The call may be the first instruction of its mapping. */
    while (size > 0 && process_code_read(code, return_pc - size, bytes, size) != size)
        size -= INSTRUCTION_ALIGNMENT;
    return isa_decode_last(PROCESSOR, bytes, size, flow, call);
}

bool processor_follows_call(const ProcessCode *code, uint64_t return_pc)
{
    IsaInstruction call;
    return call_ends_at(code, return_pc, FLOW_CALL, &call) || call_ends_at(code, return_pc, FLOW_INDIRECT_CALL, &call);
}

uint64_t processor_called_from(const ProcessCode *code, uint64_t return_pc)
{
    IsaInstruction call;
    uint64_t target = call_ends_at(code, return_pc, FLOW_CALL, &call) ? return_pc + call.distance : 0, next;
    for (int i = 0; i < MAX_JUMPS && (next = stub_target(code, target)); i++)
        target = next;
    return target;
}

typedef struct {
    const ProcessCode *code;
    uint64_t callee_pc;
    unsigned instructions_left;
} Search;

static bool can_lead_to(Search *search, uint64_t from, int jumps_left);

bool processor_may_be_frameless(const ProcessCode *code, uint64_t pc)
{
    const UnwindRule *rule = process_code_rule(code, pc);
    return !rule || rule->cfa.kind != VALUE_REGISTER_PLUS ||
           (rule->cfa.base == REGISTER_SP && rule->cfa.offset == CALL_PUSH_BYTES);
}

/* Tail calls and cold parts are reached by jumps. Code that cannot be read is taken to lead to the callee. */
static bool jumps_lead_to(Search *search, uint64_t start, uint64_t end, int jumps_left)
{
    IsaInstruction instruction;
    for (uint64_t pc = start; pc < end; pc += instruction.length) {
        if (search->instructions_left == 0 || !processor_decode_at(search->code, pc, &instruction, NULL))
            return true;
        search->instructions_left--;
        uint64_t target = isa_target(&instruction, pc);
        bool leaves = isa_is_direct_jump(&instruction) && target - start >= end - start;
        if (leaves ? can_lead_to(search, target, jumps_left - 1)
                   : instruction.flow == FLOW_INDIRECT_JUMP && processor_may_be_frameless(search->code, pc))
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
    IsaInstruction call;
    Search search = {code, callee_pc, MAX_INSTRUCTIONS};
    /* A direct call's last bytes can decode as an indirect call; an indirect call's seldom give a mapped target. */
    if (call_ends_at(code, return_pc, FLOW_CALL, &call) && address_map_find(code->map, return_pc + call.distance))
        return can_lead_to(&search, return_pc + call.distance, MAX_JUMPS);
    return call_ends_at(code, return_pc, FLOW_INDIRECT_CALL, &call);
}
