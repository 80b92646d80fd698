#include "sampler/unwind/expression.h"

#include <dwarf.h>

enum { MAX_DEPTH = 16 };

typedef struct {
    uint64_t values[MAX_DEPTH];
    size_t depth;
} Operands;

static bool push(Operands *operands, uint64_t value)
{
    if (operands->depth == MAX_DEPTH)
        return false;
    operands->values[operands->depth++] = value;
    return true;
}

static bool pop(Operands *operands, uint64_t *value)
{
    if (operands->depth == 0)
        return false;
    *value = operands->values[--operands->depth];
    return true;
}

static bool apply_binary(Operands *operands, uint8_t atom)
{
    uint64_t a, b;
    if (!pop(operands, &b) || !pop(operands, &a))
        return false;
    switch (atom) {
    case DW_OP_plus:
        return push(operands, a + b);
    case DW_OP_minus:
        return push(operands, a - b);
    case DW_OP_mul:
        return push(operands, a * b);
    case DW_OP_and:
        return push(operands, a & b);
    case DW_OP_or:
        return push(operands, a | b);
    case DW_OP_shl:
        return push(operands, b < 64 ? a << b : 0);
    case DW_OP_shr:
        return push(operands, b < 64 ? a >> b : 0);
    case DW_OP_ge:
        return push(operands, (int64_t)a >= (int64_t)b);
    case DW_OP_lt:
        return push(operands, (int64_t)a < (int64_t)b);
    case DW_OP_swap:
        return push(operands, b) && push(operands, a);
    default:
        return false;
    }
}

static bool apply(Operands *operands, const Dwarf_Op *operation, const Registers *registers, uint64_t cfa,
                  StackMemory *memory)
{
    uint8_t atom = operation->atom;
    uint64_t top;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return push(operands, atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return push(operands, operation->number);
    if (atom >= DW_OP_breg0 && atom < DW_OP_breg0 + REGISTER_COUNT)
        return push(operands, registers->values[atom - DW_OP_breg0] + operation->number);
    switch (atom) {
    case DW_OP_bregx:
        if (operation->number < REGISTER_COUNT)
            return push(operands, registers->values[operation->number] + operation->number2);
        return processor_constant_register(operation->number, &top) && push(operands, top + operation->number2);
    case DW_OP_call_frame_cfa:
        return push(operands, cfa);
    case DW_OP_plus_uconst:
        return pop(operands, &top) && push(operands, top + operation->number);
    case DW_OP_deref:
        return pop(operands, &top) && stack_memory_read(memory, top, &top) && push(operands, top);
    case DW_OP_dup:
        return pop(operands, &top) && push(operands, top) && push(operands, top);
    case DW_OP_drop:
        return pop(operands, &top);
    default:
        return apply_binary(operands, atom);
    }
}

bool expression_evaluate(const Dwarf_Op *operations, size_t count, const Registers *registers, uint64_t cfa,
                         StackMemory *memory, uint64_t *result)
{
    Operands operands = {0};
    for (size_t i = 0; i < count; i++)
        if (!apply(&operands, &operations[i], registers, cfa, memory))
            return false;
    return pop(&operands, result);
}
