/* Runs code symbolically from an address to its return, keeping only what concerns the stack. */
#include "sampler/processor.h"
#include "sampler/x86_64/instruction.h"

enum { MAX_INSTRUCTIONS = 8192, MAX_OPEN_BRANCHES = 32, MAX_SPILLS = 12, ENOUGH_RETURNS = 3, WORD = sizeof(uint64_t) };

static const uint8_t DWARF_NUMBERS[X86_REGISTERS] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
static const uint8_t PRESERVED[] = {3, X86_BP, 12, 13, 14, 15};
static const uint8_t CLOBBERED_BY_CALLS[] = {0, 1, 2, 6, 7, 8, 9, 10, 11};

/* In terms of the registers at the start: `base` + `offset`, or the word that is there. */
typedef struct {
    enum { UNKNOWN, SUM, LOADED } kind;
    uint8_t base;
    int32_t offset;
} Value;

typedef struct {
    uint64_t pc;
    Value registers[X86_REGISTERS];
    struct {
        Value address, value;
    } spills[MAX_SPILLS]; /* What the path itself has saved. */
    unsigned spill_count;
} Path;

static bool same(Value a, Value b)
{
    return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

static Value plus(Value value, int64_t offset)
{
    int32_t sum;
    if (value.kind != SUM || __builtin_add_overflow(value.offset, offset, &sum))
        return (Value){.kind = UNKNOWN};
    return (Value){SUM, value.base, sum};
}

static Value load(const Path *path, Value address)
{
    for (unsigned i = path->spill_count; i-- > 0;)
        if (same(path->spills[i].address, address))
            return path->spills[i].value;
    return address.kind == SUM ? (Value){LOADED, address.base, address.offset} : (Value){.kind = UNKNOWN};
}

static void store(Path *path, Value address, Value value)
{
    unsigned slot = 0;
    while (slot < path->spill_count && !same(path->spills[slot].address, address))
        slot++;
    /* The first are kept, since a prologue's saves come first. */
    if (address.kind != SUM || slot == MAX_SPILLS)
        return;
    path->spills[slot].address = address;
    path->spills[slot].value = value;
    path->spill_count = MAX(path->spill_count, slot + 1);
}

static void push(Path *path, Value value)
{
    path->registers[X86_SP] = plus(path->registers[X86_SP], -WORD);
    store(path, path->registers[X86_SP], value);
}

static Value pop(Path *path)
{
    Value value = load(path, path->registers[X86_SP]);
    path->registers[X86_SP] = plus(path->registers[X86_SP], WORD);
    return value;
}

static Value address_of(const Path *path, const Instruction *instruction)
{
    return instruction->in_memory && !instruction->indexed && instruction->base < X86_REGISTERS
               ? plus(path->registers[instruction->base], instruction->displacement)
               : (Value){.kind = UNKNOWN};
}

static void set(Path *path, const Instruction *instruction, uint8_t target, Value value)
{
    path->registers[target] = instruction->wide ? value : (Value){.kind = UNKNOWN};
}

/* The group of add, or, adc, sbb, and, sub, xor and cmp. Its byte forms have no bearing on the stack. */
static void run_arithmetic(Path *path, const Instruction *instruction)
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
    set(path, instruction, target, is_sum ? plus(path->registers[target], change) : (Value){.kind = UNKNOWN});
}

/* Other instructions may change registers too, but code that keeps to the ABI restores those that matter here. */
static void run(Path *path, const Instruction *instruction)
{
    Value *registers = path->registers, address = address_of(path, instruction);
    uint8_t opcode = instruction->opcode;
    if (!instruction->one_byte_map)
        return;
    if (opcode < 0x40 || opcode == 0x81 || opcode == 0x83) {
        run_arithmetic(path, instruction);
    } else if (opcode >= 0x50 && opcode <= 0x57) {
        push(path, registers[instruction->base]);
    } else if (opcode >= 0x58 && opcode <= 0x5f) {
        Value value = pop(path);
        registers[instruction->base] = value;
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c || (opcode == 0xff && (instruction->reg & 7) == 6)) {
        push(path, (Value){.kind = UNKNOWN});
    } else if (opcode == 0x8f || opcode == 0x9d) {
        pop(path);
    } else if (opcode == 0x89 && instruction->in_memory) {
        store(path, address, instruction->wide ? registers[instruction->reg] : (Value){.kind = UNKNOWN});
    } else if (opcode == 0x89) {
        set(path, instruction, instruction->base, registers[instruction->reg]);
    } else if (opcode == 0x8b) {
        set(path, instruction, instruction->reg,
            instruction->in_memory ? load(path, address) : registers[instruction->base]);
    } else if (opcode == 0x8d) {
        set(path, instruction, instruction->reg, address);
    } else if (opcode == 0xc9) { /* leave */
        registers[X86_SP] = registers[X86_BP];
        registers[X86_BP] = pop(path);
    } else if (opcode == 0xc8) { /* enter */
        registers[X86_SP] = registers[X86_BP] = (Value){.kind = UNKNOWN};
    } else if (opcode == 0x87 && !instruction->in_memory) { /* xchg */
        registers[instruction->reg] = registers[instruction->base] = (Value){.kind = UNKNOWN};
    }
}

static ValueRule rule_for(uint8_t target, Value value)
{
    return (ValueRule){.target = target,
                       .kind = VALUE_REGISTER_PLUS,
                       .base = DWARF_NUMBERS[value.base],
                       .in_memory = value.kind == LOADED,
                       .offset = value.offset};
}

static UnwindRule *rule_at_return(const Path *path)
{
    UnwindRule *rule = g_malloc0(sizeof *rule + (sizeof PRESERVED + 1) * sizeof *rule->registers);
    Value sp = path->registers[X86_SP];
    rule->cfa = rule_for(0, plus(sp, WORD));
    rule->return_register = REGISTER_PC;
    rule->registers[rule->count++] = rule_for(REGISTER_PC, load(path, sp));
    for (size_t i = 0; i < sizeof PRESERVED; i++) {
        Value value = path->registers[PRESERVED[i]];
        if (value.kind != UNKNOWN && !same(value, (Value){SUM, PRESERVED[i], 0}))
            rule->registers[rule->count++] = rule_for(DWARF_NUMBERS[PRESERVED[i]], value);
    }
    return rule;
}

typedef struct {
    const ProcessCode *code;
    GHashTable *visited;
    Path open[MAX_OPEN_BRANCHES];
    unsigned open_count, instructions;
} Walk;

static void postpone(Walk *walk, const Path *path, uint64_t pc)
{
    if (walk->open_count == MAX_OPEN_BRANCHES)
        return;
    walk->open[walk->open_count] = *path;
    walk->open[walk->open_count++].pc = pc;
}

/* True if `path` has come to a return whose address is known. */
static bool follow(Walk *walk, Path *path)
{
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    Instruction instruction;
    while (walk->instructions++ < MAX_INSTRUCTIONS &&
           instruction_decode(bytes, process_code_read(walk->code, path->pc, bytes, sizeof bytes), &instruction)) {
        uint64_t next = path->pc + instruction.length, target = next + instruction.immediate;
        bool jumps = instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP;
        /* A jump through a global pointer, as in a PLT stub, is a tail call. */
        if (instruction.flow == FLOW_INDIRECT_JUMP && instruction.base == X86_PC_BASE)
            instruction.flow = FLOW_RETURN;
        if (instruction.flow == FLOW_INDIRECT_JUMP || instruction.flow == FLOW_TRAP ||
            (jumps && !g_hash_table_add(walk->visited, NUMBER_KEY(path->pc))))
            return false;
        path->pc = next;
        if (instruction.flow == FLOW_RETURN)
            return plus(path->registers[X86_SP], WORD).kind == SUM &&
                   load(path, path->registers[X86_SP]).kind != UNKNOWN;
        if (instruction.flow == FLOW_JUMP) {
            path->pc = target;
        } else if (instruction.flow == FLOW_BRANCH) {
            /* Forwards first: that is the short way out of unrolled loops. */
            postpone(walk, path, MIN(next, target));
            path->pc = MAX(next, target);
        } else if (instruction.flow == FLOW_NEXT) {
            run(path, &instruction);
        } else {
            for (size_t i = 0; i < sizeof CLOBBERED_BY_CALLS; i++)
                path->registers[CLOBBERED_BY_CALLS[i]] = (Value){.kind = UNKNOWN};
        }
    }
    return false;
}

UnwindRule *processor_rule_from_code(const ProcessCode *code, uint64_t pc)
{
    g_autoptr(GHashTable) visited = g_hash_table_new(number_key_hash, NULL);
    Walk walk = {.code = code, .visited = visited, .open = {{.pc = pc}}, .open_count = 1};
    for (int i = 0; i < X86_REGISTERS; i++)
        walk.open[0].registers[i] = (Value){SUM, i, 0};

    Path first;
    unsigned returns = 0;
    while (walk.open_count > 0 && returns < ENOUGH_RETURNS) {
        Path path = walk.open[--walk.open_count];
        if (!follow(&walk, &path))
            continue;
        if (returns++ == 0)
            first = path;
        /* As when a call that never returns runs on into the next function. */
        Value expected = load(&first, first.registers[X86_SP]), found = load(&path, path.registers[X86_SP]);
        if (expected.base == found.base && !same(expected, found))
            return NULL;
    }
    return returns ? rule_at_return(&first) : NULL;
}
