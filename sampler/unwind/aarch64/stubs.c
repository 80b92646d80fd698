/* Code that comes without unwind rules: the linker's PLT stubs and veneers, and the kernel's return from a signal. */
#include "sampler/unwind/aarch64/code.h"

enum { MAX_STUB_INSTRUCTIONS = 7, FIRST_SCRATCH = 16, LAST_SCRATCH = 17, WORD = sizeof(uint64_t) };

/* In the kernel's struct rt_sigframe, x0 to x30, SP and PC follow a siginfo, a ucontext's head and a fault address. */
enum { SIGNAL_REGISTERS_OFFSET = 128 + 176 + 8 };

#define MOVE_SIGRETURN_NUMBER 0xd2801168U /* mov x8, #139 */
#define PUSH_FOR_RESOLVER 0xa9bf7bf0U     /* stp x16, x30, [sp, #-16]! */

static bool is_scratch(uint8_t number)
{
    return number == FIRST_SCRATCH || number == LAST_SCRATCH;
}

/* Whether the code at `pc` does nothing but jump through the registers that are kept for the linker. Sets `target` to
 * where, or to 0. */
static bool follow_stub(const ProcessCode *code, uint64_t pc, uint64_t *target)
{
    uint64_t values[A64_ZERO + 1] = {0};
    for (int i = 0; i < MAX_STUB_INSTRUCTIONS; i++, pc += A64_BYTES) {
        uint32_t word = a64_word_at(code, pc);
        A64Instruction instruction = a64_decode(word);
        uint64_t base = values[instruction.base], result = 0;
        bool is_hint = (word & 0xfffff01f) == A64_NOP;
        if (instruction.flow == FLOW_INDIRECT_JUMP && is_scratch(instruction.base)) {
            *target = processor_strip_signature(base);
            return true;
        }
        if (is_hint)
            continue;
        if (instruction.flow != FLOW_NEXT || instruction.effect == A64_STORE || !is_scratch(instruction.target))
            return false;
        if (instruction.effect == A64_ADDRESS)
            result = (pc >> instruction.shift << instruction.shift) + instruction.immediate;
        else if (instruction.effect == A64_ADD && base)
            result = base + instruction.immediate;
        else if (instruction.effect == A64_LOAD && instruction.moves_words && base && code->live)
            live_pages_read(code->live, code->round, base + instruction.immediate, &result, sizeof result);
        values[instruction.target] = result;
    }
    return false;
}

uint64_t processor_stub_target(const ProcessCode *code, uint64_t pc)
{
    uint64_t target;
    return follow_stub(code, pc, &target) ? target : 0;
}

/* The PLT's first entry pushes two registers on the way to the dynamic linker. */
static int32_t pushed_bytes(const ProcessCode *code, uint64_t pc)
{
    for (int i = 1; i < MAX_STUB_INSTRUCTIONS; i++) {
        uint32_t word = a64_word_at(code, pc - i * A64_BYTES);
        if (word == PUSH_FOR_RESOLVER)
            return 2 * WORD;
        if (a64_decode(word).flow != FLOW_NEXT)
            break;
    }
    return 0;
}

/* A handler's return address is looked up one byte back, in the padding that is there for this. */
static bool is_signal_return(const ProcessCode *code, uint64_t pc)
{
    uint64_t start = (pc + 1) / A64_BYTES * A64_BYTES;
    if (start == pc && a64_word_at(code, pc) == A64_SYSTEM_CALL)
        start -= A64_BYTES;
    /* A sample in the system call itself. */
    else if (start == pc && a64_word_at(code, pc - A64_BYTES) == A64_SYSTEM_CALL)
        start -= 2 * A64_BYTES;
    return a64_word_at(code, start) == MOVE_SIGRETURN_NUMBER && a64_word_at(code, start + A64_BYTES) == A64_SYSTEM_CALL;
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
    uint64_t target;
    if (is_signal_return(code, pc)) {
        UnwindRule *rule = new_rule(0, REGISTER_PC, REGISTER_COUNT);
        rule->signal_frame = true;
        for (int i = 0; i < REGISTER_COUNT; i++)
            rule->registers[i] = (ValueRule){
                .target = i, .kind = VALUE_CFA_PLUS, .in_memory = true, .offset = SIGNAL_REGISTERS_OFFSET + i * WORD};
        return rule;
    }
    /* Code that has no file may jump so with a frame in place, as interpreters do. */
    const Mapping *mapping = address_map_find(code->map, pc);
    if (pc % A64_BYTES || !mapping || !mapping->binary)
        return NULL;
    if (a64_word_at(code, pc) == PUSH_FOR_RESOLVER)
        return new_rule(0, REGISTER_RETURN, 0);
    return follow_stub(code, pc, &target) ? new_rule(pushed_bytes(code, pc), REGISTER_RETURN, 0) : NULL;
}
