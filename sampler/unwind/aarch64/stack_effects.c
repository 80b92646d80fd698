#include "sampler/unwind/aarch64/instruction.h"
#include "sampler/unwind/code_path.h"

enum { WORD = sizeof(uint64_t) };

/* x19 to x29. */
const uint64_t PRESERVED_REGISTERS = 0x3ff80000;

static Value constant(int64_t number)
{
    return value_plus((Value){.kind = CONSTANT}, number);
}

static Value get(const Path *path, uint8_t number)
{
    return number == A64_ZERO ? constant(0) : path->registers[number];
}

static void set(Path *path, uint8_t number, Value value)
{
    if (number != A64_ZERO)
        path->registers[number] = value;
}

static void run_transfer(Path *path, const A64Instruction *access)
{
    Value base = get(path, access->base);
    const uint8_t moved[] = {access->target, access->other};
    for (int i = 0; i < 2; i++) {
        Value address = access->moves_words ? value_plus(base, access->immediate + i * WORD) : NO_VALUE;
        if (access->effect == A64_LOAD)
            set(path, moved[i], path_load(path, address));
        else if (moved[i] != A64_ZERO && (address.base == REGISTER_SP || address.base == REGISTER_FP))
            path_store(path, address, get(path, moved[i]));
    }
    if (access->base_change || access->loses_base)
        set(path, access->base, access->loses_base ? NO_VALUE : value_plus(base, access->base_change));
}

static Value result_of(const Path *path, const A64Instruction *instruction)
{
    Value base = get(path, instruction->base), other = get(path, instruction->other),
          old = get(path, instruction->target);
    switch (instruction->effect) {
    case A64_CONSTANT:
        return constant(instruction->immediate);
    case A64_INSERT:
        return old.kind != CONSTANT ? NO_VALUE
                                    : constant((old.offset & ~(UINT64_C(0xffff) << instruction->shift)) |
                                               (uint64_t)instruction->immediate << instruction->shift);
    case A64_ADD:
        return instruction->immediate ? value_plus(base, instruction->immediate) : base;
    case A64_ADD_REGISTER:
        return other.kind == CONSTANT ? value_plus(base, other.offset * instruction->immediate) : NO_VALUE;
    default:
        return NO_VALUE;
    }
}

bool processor_run(const ProcessCode *code, Path *path, const uint8_t *bytes, G_GNUC_UNUSED size_t size)
{
    A64Instruction instruction = a64_decode(a64_word(bytes));
    if (instruction.flow == FLOW_RETURN) {
        path->registers[REGISTER_RETURN] = get(path, instruction.base);
        return true;
    }
    /* Stubs leave through x16 or x17, and so do tail calls, which must where there are landing pads. */
    if (instruction.flow == FLOW_INDIRECT_JUMP)
        return (instruction.base == 16 || instruction.base == 17) && processor_may_be_frameless(code, path->pc);
    if (instruction.effect == A64_LOAD || instruction.effect == A64_STORE)
        run_transfer(path, &instruction);
    else if (instruction.effect != A64_NO_EFFECT)
        set(path, instruction.target, result_of(path, &instruction));
    return false;
}
