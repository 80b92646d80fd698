/* Code that comes without unwind rules: the linker's PLT stubs and veneers, and the kernel's return from a signal. */
#include "sampler/unwind/processor.h"

enum { STEP = INSTRUCTION_ALIGNMENT, WORD = sizeof(uint64_t), FIRST_SCRATCH = 16, SIGRETURN_NUMBER = 139 };

/* In the kernel's struct rt_sigframe, x0 to x30, SP and PC follow a siginfo, a ucontext's head and a fault address. */
enum { SIGNAL_REGISTERS_OFFSET = 128 + 176 + 8 };

/* The PLT's first entry pushes x16 and the link register on the way to the dynamic linker. */
static bool pushes_for_resolver(const ProcessCode *code, uint64_t pc)
{
    IsaInstruction instruction;
    IsaEffects effects;
    const IsaEffect *list = effects.list;
    return processor_decode_at(code, pc, &instruction, &effects) && effects.count == 3 &&
           list[0].kind == EFFECT_STORE && list[0].reg == FIRST_SCRATCH && list[1].reg == REGISTER_RETURN &&
           list[2].reg == REGISTER_SP && list[2].sum.offset == -2 * WORD;
}

static int32_t pushed_bytes(const ProcessCode *code, uint64_t pc)
{
    IsaInstruction instruction;
    for (uint64_t at = pc - STEP;
         pc - at < MAX_STUB_BYTES && processor_decode_at(code, at, &instruction, NULL) && instruction.flow == FLOW_NEXT;
         at -= STEP)
        if (pushes_for_resolver(code, at))
            return 2 * WORD;
    return 0;
}

static bool is_system_call(const ProcessCode *code, uint64_t pc)
{
    IsaInstruction instruction;
    return processor_decode_at(code, pc, &instruction, NULL) && instruction.purpose == PURPOSE_SYSTEM_CALL;
}

static bool selects_sigreturn(const ProcessCode *code, uint64_t pc)
{
    IsaInstruction instruction;
    IsaEffects effects;
    const IsaEffect *move = effects.list;
    return processor_decode_at(code, pc, &instruction, &effects) && move->kind == EFFECT_SET &&
           move->reg == REGISTER_CALL_NUMBER && move->sum.base == ISA_NO_REGISTER &&
           move->sum.offset == SIGRETURN_NUMBER;
}

/* A handler's return address is looked up one byte back, in the padding that is there for this. */
static bool is_signal_return(const ProcessCode *code, uint64_t pc)
{
    uint64_t start = (pc + 1) / STEP * STEP;
    if (start == pc && is_system_call(code, pc))
        start -= STEP;
    /* A sample in the system call itself. */
    else if (start == pc && is_system_call(code, pc - STEP))
        start -= 2 * STEP;
    return selects_sigreturn(code, start) && is_system_call(code, start + STEP);
}

static UnwindRule *new_rule(int32_t frame_bytes, unsigned column, unsigned count)
{
    UnwindRule *rule = g_malloc0(sizeof *rule + count * sizeof *rule->registers);
    rule->cfa = (ValueRule){.kind = VALUE_REGISTER_PLUS, .base = REGISTER_SP, .offset = frame_bytes};
    rule->return_register = column;
    rule->count = count;
    return rule;
}

UnwindRule *processor_rule_of_stub(const ProcessCode *code, uint64_t pc)
{
    IsaStub stub;
    if (is_signal_return(code, pc)) {
        UnwindRule *rule = new_rule(0, REGISTER_PC, REGISTER_COUNT);
        rule->signal_frame = true;
        for (int i = 0; i < REGISTER_COUNT; i++)
            rule->registers[i] = (ValueRule){
                .target = i, .kind = VALUE_CFA_PLUS, .in_memory = true, .offset = SIGNAL_REGISTERS_OFFSET + i * WORD};
        return rule;
    }
    /* Code that has no file may jump as a stub does with a frame in place, as interpreters do. */
    const Mapping *mapping = address_map_find(code->map, pc);
    if (pc % STEP || !mapping || !mapping->binary)
        return NULL;
    if (pushes_for_resolver(code, pc))
        return new_rule(0, REGISTER_RETURN, 0);
    return processor_decode_stub(code, pc, &stub) ? new_rule(pushed_bytes(code, pc), REGISTER_RETURN, 0) : NULL;
}
