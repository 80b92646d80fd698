#include "sampler/unwind/code_path.h"
#include "sampler/unwind/x86_64/instruction.h"

enum { WORD = sizeof(uint64_t) };

static const uint8_t DWARF_NUMBERS[X86_REGISTERS] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

/* rbx, rbp and r12 to r15. */
const uint64_t PRESERVED_REGISTERS = 0xf048;

static Value *place_of(Path *path, uint8_t number)
{
    return &path->registers[DWARF_NUMBERS[number]];
}

static void push(Path *path, Value value)
{
    path->registers[REGISTER_SP] = value_plus(path->registers[REGISTER_SP], -WORD);
    path_store(path, path->registers[REGISTER_SP], value);
}

static Value pop(Path *path)
{
    Value value = path_load(path, path->registers[REGISTER_SP]);
    path->registers[REGISTER_SP] = value_plus(path->registers[REGISTER_SP], WORD);
    return value;
}

static Value address_of(Path *path, const X86Instruction *instruction)
{
    return instruction->in_memory && !instruction->indexed && instruction->base < X86_REGISTERS
               ? value_plus(*place_of(path, instruction->base), instruction->displacement)
               : NO_VALUE;
}

static void set(Path *path, const X86Instruction *instruction, uint8_t target, Value value)
{
    *place_of(path, target) = instruction->wide ? value : NO_VALUE;
}

/* The group of add, or, adc, sbb, and, sub, xor and cmp. Its byte forms have no bearing on the stack. */
static void run_arithmetic(Path *path, const X86Instruction *instruction)
{
    enum { ADD = 0, SUBTRACT = 5, COMPARE = 7, INTO_OTHER = 1, INTO_REG = 3 };
    bool has_immediate = instruction->opcode >= 0x80;
    unsigned operation = has_immediate ? instruction->reg & 7 : instruction->opcode >> 3;
    unsigned direction = has_immediate ? INTO_OTHER : instruction->opcode & 7;
    if (operation == COMPARE || (direction != INTO_REG && (direction != INTO_OTHER || instruction->in_memory)))
        return;
    uint8_t target = direction == INTO_REG ? instruction->reg : instruction->base;
    bool is_sum = has_immediate && (operation == ADD || operation == SUBTRACT);
    int64_t change = operation == ADD ? instruction->immediate : -instruction->immediate;
    set(path, instruction, target, is_sum ? value_plus(*place_of(path, target), change) : NO_VALUE);
}

/* Other instructions may change registers too, but code that keeps to the ABI restores those that matter here. */
static void run(Path *path, const X86Instruction *instruction)
{
    Value address = address_of(path, instruction);
    uint8_t opcode = instruction->opcode;
    if (instruction->map != X86_MAP_ONE_BYTE)
        return;
    if (opcode < 0x40 || opcode == 0x81 || opcode == 0x83) {
        run_arithmetic(path, instruction);
    } else if (opcode >= 0x50 && opcode <= 0x57) {
        push(path, *place_of(path, instruction->base));
    } else if (opcode >= 0x58 && opcode <= 0x5f) {
        Value value = pop(path);
        *place_of(path, instruction->base) = value;
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c || (opcode == 0xff && (instruction->reg & 7) == 6)) {
        push(path, NO_VALUE);
    } else if (opcode == 0x8f || opcode == 0x9d) {
        pop(path);
    } else if (opcode == 0x89 && instruction->in_memory) {
        path_store(path, address, instruction->wide ? *place_of(path, instruction->reg) : NO_VALUE);
    } else if (opcode == 0x89) {
        set(path, instruction, instruction->base, *place_of(path, instruction->reg));
    } else if (opcode == 0x8b) {
        set(path, instruction, instruction->reg,
            instruction->in_memory ? path_load(path, address) : *place_of(path, instruction->base));
    } else if (opcode == 0x8d) {
        set(path, instruction, instruction->reg, address);
    } else if (opcode == 0xc9) { /* leave */
        path->registers[REGISTER_SP] = path->registers[REGISTER_FP];
        path->registers[REGISTER_FP] = pop(path);
    } else if (opcode == 0xc8) { /* enter */
        path->registers[REGISTER_SP] = path->registers[REGISTER_FP] = NO_VALUE;
    } else if (opcode == 0x87 && !instruction->in_memory) { /* xchg */
        *place_of(path, instruction->reg) = *place_of(path, instruction->base) = NO_VALUE;
    }
}

bool processor_run(G_GNUC_UNUSED const ProcessCode *code, Path *path, const uint8_t *bytes, size_t size)
{
    X86Instruction instruction;
    x86_decode(bytes, size, &instruction);
    /* A jump through a global pointer, as in a PLT stub, is a tail call. */
    bool returns = x86_flow(&instruction) == FLOW_RETURN ||
                   (x86_flow(&instruction) == FLOW_INDIRECT_JUMP && instruction.base == X86_PC_BASE);
    if (returns)
        path->registers[REGISTER_RETURN] = pop(path);
    else if (x86_flow(&instruction) == FLOW_NEXT)
        run(path, &instruction);
    return returns;
}
