#include "sampler/unwind/processor.h"

/* How long a chain of tail calls is followed, and how many instructions are read on the way. */
enum { MAX_JUMPS = 4, MAX_INSTRUCTIONS = 50000 };

bool processor_decode_at(const ProcessCode *code, uint64_t pc, FlowStep *step)
{
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    return pc % INSTRUCTION_ALIGNMENT == 0 &&
           processor_decode(bytes, process_code_read(code, pc, bytes, sizeof bytes), step);
}

/* Instructions cannot be read backwards, so each length is tried. */
static bool call_ends_at(const ProcessCode *code, uint64_t return_pc, Flow flow, FlowStep *call)
{
    for (size_t length = SHORTEST_CALL; length <= LONGEST_CALL; length++)
        if (processor_decode_at(code, return_pc - length, call) && call->length == length && call->flow == flow)
            return true;
    return false;
}

bool processor_follows_call(const ProcessCode *code, uint64_t return_pc)
{
    FlowStep call;
    return call_ends_at(code, return_pc, FLOW_CALL, &call) || call_ends_at(code, return_pc, FLOW_INDIRECT_CALL, &call);
}

uint64_t processor_called_from(const ProcessCode *code, uint64_t return_pc)
{
    FlowStep call;
    uint64_t target = call_ends_at(code, return_pc, FLOW_CALL, &call) ? return_pc + call.distance : 0, next;
    for (int i = 0; i < MAX_JUMPS && (next = processor_stub_target(code, target)); i++)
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

/* Tail calls and cold parts are reached by jumps. What cannot be read errs towards yes. */
static bool jumps_lead_to(Search *search, uint64_t start, uint64_t end, int jumps_left)
{
    FlowStep instruction;
    for (uint64_t pc = start; pc < end; pc += instruction.length) {
        if (search->instructions_left == 0 || !processor_decode_at(search->code, pc, &instruction))
            return true;
        search->instructions_left--;
        uint64_t target = pc + instruction.length + instruction.distance;
        bool leaves = flow_jumps(&instruction) && target - start >= end - start;
        if (leaves ? can_lead_to(search, target, jumps_left - 1)
                   : instruction.flow == FLOW_INDIRECT_JUMP && processor_may_be_frameless(search->code, pc))
            return true;
    }
    return false;
}

static bool can_lead_to(Search *search, uint64_t from, int jumps_left)
{
    const ProcessCode *code = search->code;
    uint64_t start, end, target = processor_stub_target(code, from);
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
    FlowStep call;
    Search search = {code, callee_pc, MAX_INSTRUCTIONS};
    /* The end of a direct call can read as an indirect one too, but the reverse seldom has a target. */
    if (call_ends_at(code, return_pc, FLOW_CALL, &call) && address_map_find(code->map, return_pc + call.distance))
        return can_lead_to(&search, return_pc + call.distance, MAX_JUMPS);
    return call_ends_at(code, return_pc, FLOW_INDIRECT_CALL, &call);
}
