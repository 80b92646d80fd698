#include "sampler/unwinder.h"

#include "sampler/expression.h"
#include "sampler/jit_code.h"

/* A function may keep this much below its stack pointer. */
enum { RED_ZONE_BYTES = 128 };
/* How much a frame may have grown past its prologue, if its end is to be found by searching. */
enum { MAX_SEARCH_BYTES = 8 << 20 };
enum { MAX_FRAME_POINTER_BYTES = 16 << 10, WORD = sizeof(uint64_t) };

static bool evaluate(const ValueRule *rule, const Registers *registers, uint64_t cfa, StackMemory *memory,
                     uint64_t *value)
{
    if (rule->kind == VALUE_EXPRESSION)
        return expression_evaluate(rule->operations, rule->offset, registers, cfa, memory, value);
    if (rule->kind == VALUE_REGISTER_PLUS && rule->base >= REGISTER_COUNT)
        return false;
    *value = (rule->kind == VALUE_CFA_PLUS ? cfa : registers->values[rule->base]) + rule->offset;
    return true;
}

static bool step_to_caller(const UnwindRule *rule, Registers *registers, StackMemory *memory)
{
    uint64_t cfa, sp = registers->values[REGISTER_SP];
    if (rule->return_register != REGISTER_PC || !evaluate(&rule->cfa, registers, 0, memory, &cfa))
        return false;

    Registers caller = *registers;
    caller.values[REGISTER_SP] = cfa;
    bool found_return_address = false;
    for (const ValueRule *saved = rule->registers; saved < rule->registers + rule->count; saved++) {
        uint64_t value;
        if (!evaluate(saved, registers, cfa, memory, &value))
            return false;
        /* Compilers leave a rule standing after an epilogue has popped its register. */
        if (saved->in_memory && value < sp && sp - value <= RED_ZONE_BYTES)
            continue;
        if (saved->in_memory && !stack_memory_read(memory, value, &value))
            return false;
        caller.values[saved->target] = value;
        found_return_address |= saved->target == REGISTER_PC;
    }
    bool moved = caller.values[REGISTER_SP] != sp || caller.values[REGISTER_PC] != registers->values[REGISTER_PC];
    *registers = caller;
    return found_return_address && moved;
}

typedef struct {
    const ProcessCode *code;
    StackMemory *memory;
    Registers registers;
    uint64_t pc; /* Where `frame` is: for a caller, one byte back, since a call can be last in its function. */
    UnwoundFrame frame;
    bool doubtful;  /* A step was not by the tables, so the frames count only if each calls the next up to the root. */
    bool read_late; /* Of the steps that were taken; one that failed may have looked past the copy too. */
    bool at_fibre_entry;
} Walk;

static bool locate(const ProcessCode *code, uint64_t pc, const Registers *registers, UnwoundFrame *frame)
{
    const Mapping *mapping = address_map_find(code->map, pc);
    if (!mapping || (!mapping->binary && !code->jit))
        return false;
    frame->pc = registers->values[REGISTER_PC];
    frame->sp = registers->values[REGISTER_SP];
    frame->binary = mapping->binary;
    frame->address = pc - mapping->bias;
    frame->point =
        frame->binary ? binary_point(frame->binary, frame->address) : jit_code_point(code->jit, pc, code->round);
    const UnwindRule *rule = frame->point->rule;
    if (!rule || rule->cfa.kind == VALUE_EXPRESSION || !evaluate(&rule->cfa, registers, 0, NULL, &frame->anchor))
        frame->anchor = registers->values[rule ? REGISTER_FP : REGISTER_SP];
    return true;
}

/* makecontext(3) plants the first instruction of a function of the C library as a fibre's return address. */
static bool is_fibre_entry(const UnwoundFrame *frame)
{
    const char *soname = frame->binary && !frame->point->rule ? binary_soname(frame->binary) : NULL;
    if (!soname || !g_str_has_prefix(soname, "libc.so"))
        return false;
    const IndexedRange *function = binary_function(frame->binary, frame->address + 1);
    return function && function->start == frame->address + 1;
}

static bool is_plausible_caller(const Walk *walk, CodePoint *caller, uint64_t return_pc, bool strict)
{
    if (caller->rule && caller->rule->signal_frame)
        return true;
    if (!strict)
        return caller->follows_call || (caller->rule && caller->rule->outermost) ||
               (caller->follows_call = processor_follows_call(walk->code, return_pc));
    if (caller->checked_callee != walk->frame.point && processor_can_have_called(walk->code, return_pc, walk->pc))
        caller->checked_callee = walk->frame.point;
    return caller->checked_callee == walk->frame.point;
}

/* Moves to the caller that has these registers, if it can be one. */
static bool accept_caller(Walk *walk, const Registers *registers, bool doubtful)
{
    bool interrupted = walk->frame.point->rule && walk->frame.point->rule->signal_frame;
    uint64_t pc = registers->values[REGISTER_PC] - !interrupted;
    UnwoundFrame caller;
    doubtful |= walk->doubtful;
    if (!locate(walk->code, pc, registers, &caller))
        return false;
    walk->at_fibre_entry = !interrupted && is_fibre_entry(&caller);
    if (!interrupted && !walk->at_fibre_entry &&
        !is_plausible_caller(walk, caller.point, pc + 1, doubtful || walk->memory->read_too_late))
        return false;
    walk->registers = *registers;
    walk->pc = pc;
    walk->frame = caller;
    walk->doubtful = doubtful;
    walk->read_late = walk->memory->read_too_late;
    return true;
}

static bool step_by_rule(Walk *walk, const UnwindRule *rule, bool doubtful)
{
    Registers caller = walk->registers;
    return rule && step_to_caller(rule, &caller, walk->memory) && accept_caller(walk, &caller, doubtful);
}

/* A blocked thread shows its stack pointer alone, and no callee may have saved the register that its frame is based
 * on. The frame then ends at the first return address past what its prologue took. */
static bool step_by_search(Walk *walk, const UnwindRule *rule)
{
    bool is_sum = rule->cfa.kind == VALUE_REGISTER_PLUS && rule->cfa.base < REGISTER_COUNT;
    uint64_t *base = &walk->registers.values[is_sum ? rule->cfa.base : REGISTER_FP], word;
    uint64_t first = walk->registers.values[REGISTER_SP] + processor_prologue_bytes(walk->code, walk->pc);
    if (*base != 0)
        return false;
    /* A realigned frame keeps a copy of its return address just above where the frame pointer points. */
    first -= is_sum ? 0 : WORD;
    for (uint64_t slot = first; slot - first < MAX_SEARCH_BYTES && stack_memory_read(walk->memory, slot, &word);
         slot += WORD) {
        *base = slot + WORD - (is_sum ? rule->cfa.offset : 2 * WORD);
        Registers caller = walk->registers;
        if (address_map_find(walk->code->map, word) && step_to_caller(rule, &caller, walk->memory) &&
            caller.values[REGISTER_PC] == word && accept_caller(walk, &caller, true))
            return true;
    }
    return false;
}

static bool step_by_code(Walk *walk)
{
    CodePoint *point = walk->frame.point;
    if (!point->code_was_read)
        point->rule_from_code = processor_rule_from_code(walk->code, walk->registers.values[REGISTER_PC]);
    point->code_was_read = true;
    return step_by_rule(walk, point->rule_from_code, true);
}

/* For code whose way out is not to be seen, as an interpreter's. A frame pointer that the function did not set up
 * itself would skip its caller, whose return address then lies below it. */
static bool step_by_frame_pointer(Walk *walk)
{
    Registers caller = walk->registers;
    uint64_t *values = caller.values, frame = values[REGISTER_FP], word;
    if (frame - values[REGISTER_SP] > MAX_FRAME_POINTER_BYTES)
        return false;
    for (uint64_t slot = values[REGISTER_SP]; slot < frame; slot += WORD)
        if (!stack_memory_read(walk->memory, slot, &word) ||
            (address_map_find(walk->code->map, word) && processor_follows_call(walk->code, word)))
            return false;
    values[REGISTER_SP] = frame + 2 * WORD;
    return stack_memory_read(walk->memory, frame, &values[REGISTER_FP]) &&
           stack_memory_read(walk->memory, frame + WORD, &values[REGISTER_PC]) && accept_caller(walk, &caller, true);
}

static bool step(Walk *walk)
{
    StackMemory *memory = walk->memory;
    const UnwindRule *rule = walk->frame.point->rule;
    if (rule && (step_by_rule(walk, rule, false) || (memory->held && step_by_search(walk, rule))))
        return true;
    if (rule && memory->read_too_late)
        return false;
    /* Also where rules are wrong, as those of assembly that ignore its pushes. */
    if (step_by_code(walk))
        return true;
    bool ran_short = memory->read_too_late;
    memory->read_too_late = walk->read_late;
    bool stepped = !rule && step_by_frame_pointer(walk);
    memory->read_too_late |= ran_short && !stepped;
    return stepped;
}

static bool walk_to_root(Walk *walk, UnwoundStack *stack)
{
    while (stack->frames->len < UNWIND_MAX_FRAMES && !walk->at_fibre_entry) {
        const UnwoundFrame *frame = &walk->frame;
        g_array_append_val(stack->frames, *frame);
        if (!walk->memory->read_too_late && !walk->doubtful)
            stack->certain = stack->frames->len;
        if (frame->point->rule && frame->point->rule->outermost)
            return true;
        if (!step(walk))
            return frame->binary && binary_is_outermost(frame->binary, frame->address);
    }
    return walk->at_fibre_entry;
}

/* A call through a pointer passes every check of its caller, but another callee would have left return addresses of
 * its own. The innermost frame leaves none, and goes by the call that made it. */
static guint count_attested(const ProcessCode *code, const UnwoundStack *stack)
{
    for (guint position = stack->certain - 1; position > 0; position--) {
        const UnwoundFrame *frame = &g_array_index(stack->frames, UnwoundFrame, position);
        const UnwindRule *inner_rule = frame[-1].point->rule;
        uint64_t word = 0, start, end;
        live_pages_read(code->live, code->round, frame->sp - WORD, &word, WORD);
        if (word == frame->pc || (inner_rule && inner_rule->signal_frame))
            continue;
        bool same_function = process_code_function(code, frame->pc - 1, &start, &end) && word - 1 - start < end - start;
        if (!same_function || position == 1)
            return stack->certain - 1 - position + same_function;
    }
    return stack->certain;
}

void unwind_stack(const ProcessCode *code, Registers registers, StackMemory *memory, UnwoundStack *stack)
{
    Walk walk = {.code = code, .memory = memory, .registers = registers, .pc = registers.values[REGISTER_PC]};
    g_array_set_size(stack->frames, 0);
    stack->certain = stack->attested = 0;
    if (locate(code, walk.pc, &registers, &walk.frame) && walk_to_root(&walk, stack)) {
        stack->quality = walk.read_late ? STACK_ESTIMATED : STACK_WHOLE;
        stack->attested = walk.read_late ? count_attested(code, stack) : 0;
        stack->read_ns = memory->late_since_ns;
        return;
    }
    g_array_set_size(stack->frames, stack->certain);
    stack->quality = memory->read_too_late ? STACK_MOVED_ON : STACK_TRUNCATED;
}
