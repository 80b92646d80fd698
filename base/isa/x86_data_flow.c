#include <Zydis/Mnemonic.h>

#include "base/isa/x86.h"
#include "base/text/name_lists.h"

enum { AX = 0, SP = 7, NONE = ISA_NO_REGISTER };
/* All but rbx, rbp, rsp and r12 to r15. */
static const uint64_t WRITTEN_BY_CALLS = UINT64_C(0xffffffff00000f37);

static uint64_t bit_of(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return UINT64_C(1) << (ISA_FIRST_VECTOR_BIT + whole - ZYDIS_REGISTER_ZMM0);
    return x86_register_number(part) == NONE ? 0 : UINT64_C(1) << x86_register_number(part);
}

static uint64_t operand_bit(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? bit_of(operand->reg.value) : 0;
}

static uint8_t place_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? x86_register_number(operand->reg.value)
           : operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? ISA_MEMORY
                                                        : NONE;
}

/* A segment's base is left out: it moves no access from one turn of a loop to the next. */
static IsaFormula address_of(const X86Instruction *x86, const ZydisDecodedOperandMem *memory)
{
    if (memory->base == ZYDIS_REGISTER_RIP)
        return isa_formula(ISA_OWN_ADDRESS, NONE, 0, memory->disp.value + x86->decoded.length);
    return isa_formula(x86_register_number(memory->base), x86_register_number(memory->index), memory->scale,
                       memory->disp.value);
}

static void add_access(const X86Instruction *x86, const ZydisDecodedOperand *operand, IsaDataFlow *data)
{
    ZydisInstructionCategory category = x86->decoded.meta.category;
    bool is_implied = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    data->reads |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || category == ZYDIS_CATEGORY_PREFETCH ||
        category == ZYDIS_CATEGORY_WIDENOP || (is_implied && operand->mem.base == ZYDIS_REGISTER_RSP))
        return;
    data->loads |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
    data->stores |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
    data->has_address = operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && !is_implied;
    data->bytes = operand->size / 8;
    data->address = address_of(x86, &operand->mem);
}

static void add_operands(const X86Instruction *x86, IsaDataFlow *data)
{
    for (const ZydisDecodedOperand *operand = x86->operands; operand < x86->operands + x86->decoded.operand_count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_access(x86, operand, data);
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
            continue;
        bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
            data->reads |= bit_of(operand->reg.value);
        data->writes |= writes ? bit_of(operand->reg.value) : 0;
        data->compares |= writes && operand->reg.value == ZYDIS_REGISTER_RFLAGS;
    }
}

/* base + sign * operand */
static IsaFormula sum_with(uint8_t base, int sign, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return isa_formula(base, NONE, 0, sign * operand->imm.value.s);
    return isa_formula(base, place_of(operand), sign, 0);
}

static void add_integer_updates(const X86Instruction *x86, IsaDataFlow *data)
{
    const ZydisDecodedOperand *first = &x86->operands[0], *second = first + 1, *third = first + 2;
    ZydisMnemonic mnemonic = x86->decoded.mnemonic;
    unsigned bits = x86->decoded.operand_width, count = x86->decoded.operand_count_visible;
    uint8_t target = count ? place_of(first) : NONE;
    bool has_twins = count == 2 && operand_bit(first) && first->reg.value == second->reg.value;
    IsaFormula value;
    if (bits < 32)
        return;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        if (second->type == ZYDIS_OPERAND_TYPE_REGISTER && place_of(second) == NONE)
            return;
        value = sum_with(NONE, 1, second);
        break;
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        target = count ? target : AX;
        value = isa_formula(NONE, count ? place_of(second) : AX, 1, 0);
        value.index_bits = 32;
        break;
    case ZYDIS_MNEMONIC_LEA:
        value = address_of(x86, &second->mem);
        break;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
        value = sum_with(target, mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1, second);
        target = mnemonic == ZYDIS_MNEMONIC_CMP ? NONE : target;
        break;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        value = isa_formula(target, NONE, 0, mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1);
        break;
    case ZYDIS_MNEMONIC_NEG:
        value = isa_formula(NONE, target, -1, 0);
        break;
    case ZYDIS_MNEMONIC_SHL:
        if (second->type != ZYDIS_OPERAND_TYPE_IMMEDIATE || second->imm.value.u >= bits - 1)
            return;
        value = isa_formula(NONE, target, INT64_C(1) << second->imm.value.u, 0);
        break;
    case ZYDIS_MNEMONIC_IMUL:
        if (count < 2)
            return;
        value = isa_formula(NONE, place_of(second), count == 3 ? third->imm.value.s : 1, 0);
        value.factor = count == 3 ? NONE : target;
        break;
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_TEST:
        if (!has_twins)
            return;
        value = isa_formula(mnemonic == ZYDIS_MNEMONIC_TEST ? target : NONE, NONE, 0, 0);
        target = mnemonic == ZYDIS_MNEMONIC_TEST ? NONE : target;
        break;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
        target = SP;
        value = isa_formula(SP, NONE, 0, mnemonic == ZYDIS_MNEMONIC_POP ? 8 : -8);
        break;
    default:
        return;
    }
    isa_add_update(data, target, bits, value);
    if (data->compares)
        isa_add_update(data, ISA_COMPARISON, bits, value);
}

/* The last two operands are the sources in every encoding; a fused one names its addend by its last digit. */
static uint64_t addends_of(const X86Instruction *x86, const char *name)
{
    const ZydisDecodedOperand *last = &x86->operands[x86->decoded.operand_count_visible - 1];
    if (has_any_prefix(name, LIST("mova", "movu")))
        return operand_bit(last);
    if (has_any_prefix(name, LIST("adds", "subs")))
        return (operand_bit(last - 1) | (name[0] == 'a' ? operand_bit(last) : 0)) &
               ~(operand_bit(last - 1) & operand_bit(last));
    if (!has_any_prefix(name, LIST("fmadd", "fnmadd")))
        return 0;
    uint64_t sources[] = {operand_bit(x86->operands), operand_bit(last - 1), operand_bit(last)};
    int addend = strstr(name, "231") ? 0 : strstr(name, "132") ? 1 : 2;
    return sources[addend] & ~(sources[(addend + 1) % 3] | sources[(addend + 2) % 3]);
}

static void add_kind_of_work(const X86Instruction *x86, IsaDataFlow *data)
{
    const char *name = ZydisMnemonicGetString(x86->decoded.mnemonic);
    unsigned count = x86->decoded.operand_count_visible;
    name += name[0] == 'v';
    data->divides = strstr(name, "div") != NULL;
    data->takes_root = has_any_prefix(name, LIST("sqrt", "fsqrt"));
    if (count < 2)
        return;
    const ZydisDecodedOperand *last = &x86->operands[count - 1];
    /* What a register held is nothing to its difference from itself. */
    if (has_any_prefix(name, LIST("xor", "pxor")) && operand_bit(last) == operand_bit(last - 1))
        data->reads &= ~operand_bit(last);
    if (!((data->reads | data->writes) >> ISA_FIRST_VECTOR_BIT))
        return;
    data->is_floating = has_any_prefix(name, LIST("add", "sub", "mul", "div", "sqrt", "min", "max", "fm", "fnm"));
    data->addends = addends_of(x86, name);
    /* Compilers choose among the moves and the logic of whole registers by their length, whatever the numbers are. */
    if (data->is_floating || has_any_prefix(name, LIST("padd", "psub", "pmul", "pmin", "pmax", "pcmp", "cmp")))
        data->element_bytes = (uint8_t)(last[-(last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)].element_size / 8);
}

void x86_data_flow(const X86Instruction *x86, const IsaInstruction *instruction, IsaDataFlow *data)
{
    data->work = x86_work(x86);
    if (isa_is_call(instruction) || instruction->purpose == PURPOSE_SYSTEM_CALL) {
        data->writes = WRITTEN_BY_CALLS;
        data->compares = true;
    } else if (instruction->purpose != PURPOSE_PADDING) {
        add_operands(x86, data);
        add_integer_updates(x86, data);
        add_kind_of_work(x86, data);
    }
}
