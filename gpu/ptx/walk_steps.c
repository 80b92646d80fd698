#include "gpu/ptx/walk.h"

void walk_name(Walk *walk, const void *thing, Slice name, GPtrArray *names)
{
    if (g_hash_table_add(walk->named, (gpointer)thing))
        g_ptr_array_add(names, g_strndup(name.start, name.length));
}

void walk_write(Walk *walk, Routine *routine, uint32_t number, Value value, Stretch stretch)
{
    Register *target = &routine->registers[number];
    if (routine->flow->is_tangled)
        value = value_unknown(&walk->evaluator, value.space);
    target->any = value_either(&walk->evaluator, target->is_written ? &target->any : &value, &value);
    target->last = value;
    target->written_in = stretch;
    target->is_written = true;
}

Value walk_read(Walk *walk, Routine *routine, const Operand *operand, Stretch stretch)
{
    if (operand->kind == OPERAND_INTEGER)
        return (Value){.offset = operand->value};
    if (operand->kind == OPERAND_VARIABLE)
        return (Value){.symbol = operand->number, .offset = operand->value, .space = operand->space};
    const Register *source = &routine->registers[operand->kind == OPERAND_REGISTER ? operand->number : 0];
    if (operand->kind != OPERAND_REGISTER || !source->is_written)
        return value_unknown(&walk->evaluator, SPACE_NONE);
    bool is_last = source->written_in == stretch || history_always_precedes(walk->history, source->written_in, stretch);
    Value value = is_last ? source->last : source->any;
    value.offset += operand->value;
    return value;
}

void walk_write_result(Walk *walk, Routine *routine, uint32_t number, Value value, Stretch stretch, bool is_certain)
{
    if (!is_certain && routine->registers[number].is_written) {
        Value old = walk_read(walk, routine, &(Operand){.kind = OPERAND_REGISTER, .number = number}, stretch);
        value = value_either(&walk->evaluator, &old, &value);
    }
    walk_write(walk, routine, number, value, stretch);
}

typedef struct {
    Walk *walk;
    Routine *routine;
    const Instruction *instruction;
    Path *path;
} Step;

static Value source(const Step *step, uint32_t position)
{
    return walk_read(step->walk, step->routine, source_of(step->routine->function, step->instruction, position),
                     step->path->stretch);
}

static void count_bytes(const Step *step, Space space, bool is_store, double bytes)
{
    if (space < SPACE_CONSTANT || (space == SPACE_CONSTANT && !is_store))
        step->path->counts.of[COUNT_GLOBAL_LOAD + 2 * (space - SPACE_GLOBAL) + is_store] += bytes;
}

static Space accessed_space(const Step *step)
{
    Space space = step->instruction->opcode->space;
    if (!space) {
        Value address = source(step, 0);
        space = address.space;
        /* A pointer that changes erratically may change its space too. */
        if (step->walk->has_other_generic_addresses)
            evaluator_depend_on(&step->walk->evaluator, &(Value){.erratic = address.erratic});
    }
    step->walk->has_untraced_access |= !space;
    return MAX(space, SPACE_GLOBAL);
}

/* An instruction always gives four components, of which a texture may have fewer. */
static unsigned components_read(const Step *step)
{
    const PtxFunction *function = step->routine->function;
    unsigned count = 0;
    for (uint32_t i = 0; i < step->instruction->results; i++)
        count +=
            g_array_index(function->registers, RegisterUse, result_of(function, step->instruction, i)->number).is_read;
    return CLAMP(count, 1, 4);
}

static void count_copy(const Step *step)
{
    const Opcode *opcode = step->instruction->opcode;
    Value size = source(step, 2);
    if (size.symbol) {
        walk_doubt(step->walk, DOUBT_SIZE);
        return;
    }
    evaluator_depend_on(&step->walk->evaluator, &size);
    double bytes = (uint32_t)size.offset, read_bytes = bytes;
    /* Of the operands that may follow, only a smaller size is ever a smaller constant. The rest is filled with zeros.
     */
    const Operand *fourth = source_of(step->routine->function, step->instruction, 3);
    if (fourth->kind == OPERAND_INTEGER && fourth->value < bytes)
        read_bytes = fourth->value;
    count_bytes(step, opcode->source_space, false, read_bytes);
    count_bytes(step, opcode->space, true, bytes);
}

/* A parameter that holds one value is followed as a register is. */
static Value move_parameter(const Step *step)
{
    const Opcode *opcode = step->instruction->opcode;
    const PtxFunction *function = step->routine->function;
    const Operand *parameter = opcode->action == DO_LOAD ? source_of(function, step->instruction, 0)
                                                         : result_of(function, step->instruction, 0);
    if (parameter->kind != OPERAND_REGISTER || parameter->space != SPACE_PARAMETER || parameter->value ||
        step->instruction->results != 1 || opcode->type.arithmetic != COUNT_INTEGER || opcode->type.bits > 64) {
        bool is_from_host = function->is_kernel && opcode->action == DO_LOAD && opcode->type.bits == 64 &&
                            (parameter->kind != OPERAND_VARIABLE || !step->walk->has_other_generic_addresses);
        return value_unknown(&step->walk->evaluator, is_from_host ? SPACE_GLOBAL_IF_ANY : SPACE_NONE);
    }
    Value value = source(step, 0);
    value.space = opcode->type.bits < 64 && value.space == SPACE_GLOBAL_IF_ANY ? SPACE_NONE : value.space;
    return value_convert(&step->walk->evaluator, &value, opcode->type, opcode->type);
}

static Value access_memory(const Step *step)
{
    const Opcode *opcode = step->instruction->opcode;
    if (opcode->action == DO_COPY) {
        count_copy(step);
        return value_unknown(&step->walk->evaluator, SPACE_NONE);
    }
    if (opcode->space == SPACE_PARAMETER && step->instruction->results)
        return move_parameter(step);
    Space space = accessed_space(step);
    double bytes = opcode->bytes * (opcode->action == DO_TEXTURE ? components_read(step) : 1);
    if (opcode->action != DO_STORE)
        count_bytes(step, space, false, bytes);
    if (opcode->action == DO_STORE || opcode->action == DO_ATOMIC)
        count_bytes(step, space, true, bytes);
    bool is_from_outside = opcode->type.bits == 64 && space != SPACE_SHARED && space != SPACE_LOCAL;
    return value_unknown(&step->walk->evaluator, is_from_outside ? SPACE_GLOBAL_IF_ANY : SPACE_NONE);
}

static Value compute(const Step *step)
{
    const Opcode *opcode = step->instruction->opcode;
    if (opcode->action == DO_OTHER)
        return value_unknown(&step->walk->evaluator, SPACE_NONE);
    Value sources[3] = {source(step, 0), {.symbol = UINT32_MAX}, {.symbol = UINT32_MAX}};
    for (uint32_t i = 1; i < MIN(step->instruction->sources, G_N_ELEMENTS(sources)); i++)
        sources[i] = source(step, i);
    if (opcode->action == DO_CONVERT_ADDRESS && opcode->to_generic && opcode->space != SPACE_GLOBAL)
        step->walk->has_other_generic_addresses = true;
    return value_compute(&step->walk->evaluator, opcode, sources);
}

static Runs judge_guard(const Step *step)
{
    const Instruction *instruction = step->instruction;
    if (!instruction->guard)
        return RUNS_ALWAYS;
    Value guard = walk_read(step->walk, step->routine,
                            &(Operand){.kind = OPERAND_REGISTER, .number = instruction->guard}, step->path->stretch);
    if (guard.symbol)
        return RUNS_MAYBE;
    evaluator_depend_on(&step->walk->evaluator, &guard);
    return (guard.offset & 1) != instruction->guard_is_negated ? RUNS_ALWAYS : RUNS_NEVER;
}

static void carry_out(const Step *step, bool is_certain)
{
    Walk *walk = step->walk;
    const Instruction *instruction = step->instruction;
    const Opcode *opcode = instruction->opcode;
    step->path->counts.of[opcode->kind] += opcode->amount;
    if (opcode->has_unseen_size)
        walk_doubt(walk, DOUBT_SIZE);
    if (opcode->kind == COUNT_UNKNOWN) {
        walk_doubt(walk, DOUBT_UNKNOWN_INSTRUCTION);
        walk_name(walk, opcode, opcode->name, walk->kernel->unknown_instructions);
    }
    if (opcode->action == DO_CALL)
        walk_call(walk, step->routine, instruction, step->path, is_certain);
    if (opcode->action >= DO_CALL)
        return;
    Value value = opcode->action >= DO_LOAD ? access_memory(step) : compute(step);
    for (uint32_t i = 0; i < instruction->results; i++) {
        uint32_t number = result_of(step->routine->function, instruction, i)->number;
        if (i > 0)
            value = value_unknown(&walk->evaluator, opcode->action == DO_LOAD ? value.space : SPACE_NONE);
        if (number)
            walk_write_result(walk, step->routine, number, value, step->path->stretch, is_certain);
    }
}

Runs walk_step(Walk *walk, Routine *routine, const Instruction *instruction, Path *path)
{
    Step step = {walk, routine, instruction, path};
    Runs runs = judge_guard(&step);
    walk->steps_left -= 1 + (instruction->results + instruction->sources) / 4;
    path->counts.of[COUNT_INSTRUCTIONS]++;
    if (runs == RUNS_NEVER) {
        path->counts.of[COUNT_BRANCHES] += instruction->opcode->action == DO_BRANCH;
    } else if (runs == RUNS_ALWAYS) {
        carry_out(&step, true);
    } else {
        double work_before = ptx_work(&path->counts);
        carry_out(&step, false);
        walk->kernel->is_uneven |= work_before > 0 && ptx_work(&path->counts) > work_before;
    }
    return runs;
}
