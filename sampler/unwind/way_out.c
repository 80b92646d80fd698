#include "sampler/unwind/way_out.h"

#include "sampler/unwind/code_path.h"

enum { MAX_OPEN_BRANCHES = 32, ENOUGH_RETURNS = 3 };

static bool is_in_terms_of_registers(Value value)
{
    return value.kind == SUM || value.kind == LOADED;
}

static ValueRule rule_for(uint8_t target, Value value)
{
    return (ValueRule){.target = target,
                       .kind = VALUE_REGISTER_PLUS,
                       .base = value.base,
                       .in_memory = value.kind == LOADED,
                       .offset = value.offset};
}

static UnwindRule *rule_at_return(const Path *path)
{
    size_t most = __builtin_popcountll(PRESERVED_REGISTERS) + 1;
    UnwindRule *rule = g_malloc0(sizeof *rule + most * sizeof *rule->registers);
    rule->cfa = rule_for(0, path->registers[REGISTER_SP]);
    rule->return_register = REGISTER_RETURN;
    rule->registers[rule->count++] = rule_for(REGISTER_RETURN, path->registers[REGISTER_RETURN]);
    for (int i = 0; i < REGISTER_COUNT; i++) {
        Value value = path->registers[i];
        if (PRESERVED_REGISTERS >> i & 1 && is_in_terms_of_registers(value) && !value_equals(value, (Value){SUM, i, 0}))
            rule->registers[rule->count++] = rule_for(i, value);
    }
    return rule;
}

typedef struct {
    const ProcessCode *code;
    GHashTable *visited;
    Path open[MAX_OPEN_BRANCHES];
    unsigned open_count, instructions_left;
} Walk;

static void postpone(Walk *walk, const Path *path, uint64_t pc)
{
    if (walk->open_count == MAX_OPEN_BRANCHES)
        return;
    walk->open[walk->open_count] = *path;
    walk->open[walk->open_count++].pc = pc;
}

static void forget_clobbered(Path *path)
{
    for (int i = 0; i < REGISTER_COUNT; i++)
        if (i != REGISTER_SP && !(PRESERVED_REGISTERS >> i & 1))
            path->registers[i] = NO_VALUE;
}

/* True if `path` has come to a return whose address is known. */
static bool follow(Walk *walk, Path *path)
{
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    FlowStep step;
    for (; walk->instructions_left > 0; walk->instructions_left--) {
        if (!processor_decode(bytes, process_code_read(walk->code, path->pc, bytes, sizeof bytes), &step))
            return false;
        if (processor_run(walk->code, path, bytes, step.length))
            return path->registers[REGISTER_SP].kind == SUM &&
                   is_in_terms_of_registers(path->registers[REGISTER_RETURN]);
        if (step.flow == FLOW_INDIRECT_JUMP || step.flow == FLOW_TRAP ||
            (flow_jumps(&step) && !g_hash_table_add(walk->visited, NUMBER_KEY(path->pc))))
            return false;
        uint64_t next = path->pc + step.length, target = next + step.distance;
        path->pc = step.flow == FLOW_JUMP ? target : next;
        if (step.flow == FLOW_BRANCH) {
            /* Forwards first: that is the short way out of unrolled loops. */
            postpone(walk, path, MIN(next, target));
            path->pc = MAX(next, target);
        } else if (step.flow == FLOW_CALL || step.flow == FLOW_INDIRECT_CALL) {
            forget_clobbered(path);
        }
    }
    return false;
}

UnwindRule *way_out_find(const ProcessCode *code, uint64_t pc, unsigned instructions)
{
    g_autoptr(GHashTable) visited = g_hash_table_new(number_key_hash, NULL);
    Walk walk = {
        .code = code, .visited = visited, .open = {{.pc = pc}}, .open_count = 1, .instructions_left = instructions};
    for (int i = 0; i < REGISTER_COUNT; i++)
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
        Value expected = first.registers[REGISTER_RETURN], found = path.registers[REGISTER_RETURN];
        if (expected.base == found.base && !value_equals(expected, found))
            return NULL;
    }
    return returns ? rule_at_return(&first) : NULL;
}
