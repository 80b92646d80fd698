#include "base/isa/jump_table.h"

#include "base/byte_reader.h"
#include "base/isa/a64.h"
#include "base/isa/x86.h"

static JumpTable add_base(const TableScan *scan, uint8_t entry, uint8_t base)
{
    JumpTable table = scan->entries[entry];
    table.base = scan->addresses[base];
    return table;
}

static JumpTable x86_load(const TableScan *scan, const ZydisDecodedOperand *operand)
{
    enum { WORD_BITS = 32, ADDRESS_BITS = 64 };
    const ZydisDecodedOperandMem *memory = &operand->mem;
    if (memory->index == ZYDIS_REGISTER_NONE || (operand->size != WORD_BITS && operand->size != ADDRESS_BITS))
        return (JumpTable){0};
    /* Unoptimised code scales the index first, and has the table in the index's place. */
    uint8_t holder = x86_register_number(memory->scale == 1 ? memory->index : memory->base);
    return (JumpTable){scan->addresses[holder] + memory->disp.value, .width = operand->size / 8, .is_signed = true};
}

static JumpTable x86_value(const TableScan *scan, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return scan->entries[x86_register_number(operand->reg.value)];
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? x86_load(scan, operand) : (JumpTable){0};
}

static JumpTable x86_sum(const TableScan *scan, ZydisRegister left, ZydisRegister right)
{
    uint8_t a = x86_register_number(left), b = x86_register_number(right);
    return scan->entries[a].width ? add_base(scan, a, b) : add_base(scan, b, a);
}

static JumpTable x86_scan(TableScan *scan, const FlowInstruction *next, bool is_near)
{
    enum { LEA_OF_ADDRESS_BYTES = 7, LEA_OPCODE = 0x8d };
    X86Instruction x86;
    IsaInstruction decoded;
    bool may_take_address = next->decoded.length == LEA_OF_ADDRESS_BYTES && next->bytes[1] == LEA_OPCODE;
    if ((!is_near && !may_take_address) || !x86_decode(next->bytes, next->decoded.length, &x86, &decoded) ||
        !x86_decode_operands(&x86) || x86.decoded.operand_count_visible == 0)
        return (JumpTable){0};
    const ZydisDecodedOperand *first = &x86.operands[0], *second = &x86.operands[1];
    if (decoded.flow == FLOW_INDIRECT_JUMP)
        return x86_value(scan, first);
    uint8_t reg = first->type == ZYDIS_OPERAND_TYPE_REGISTER ? x86_register_number(first->reg.value) : ISA_NO_REGISTER;
    if (reg == ISA_NO_REGISTER || !(first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        return (JumpTable){0};
    ZydisMnemonic mnemonic = x86.decoded.mnemonic;
    JumpTable entry = {0};
    if (mnemonic == ZYDIS_MNEMONIC_LEA && second->mem.base == ZYDIS_REGISTER_RIP)
        scan->addresses[reg] = next->address + decoded.length + second->mem.disp.value;
    else if (mnemonic == ZYDIS_MNEMONIC_LEA)
        entry = x86_sum(scan, second->mem.base, second->mem.index);
    else if (mnemonic == ZYDIS_MNEMONIC_ADD && second->type == ZYDIS_OPERAND_TYPE_REGISTER)
        entry = x86_sum(scan, first->reg.value, second->reg.value);
    else if (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVSXD)
        entry = x86_value(scan, second);
    scan->entries[reg] = entry;
    return (JumpTable){0};
}

static JumpTable a64_scan(TableScan *scan, const FlowInstruction *next)
{
    enum { PAGE_BYTES = 4096 };
    uint32_t word = a64_word(next->bytes);
    uint8_t reg = a64_field(word, 0, 5), left = a64_field(word, 5, 5), right = a64_field(word, 16, 5);
    uint64_t distance = a64_signed_field(word, 5, 19) * 4 + a64_field(word, 29, 2);
    JumpTable entry = {0};
    if (next->decoded.flow == FLOW_INDIRECT_JUMP)
        return scan->entries[left];
    if (a64_matches(word, 0x9f000000, 0x90000000)) { /* adrp */
        scan->pages[reg] = next->address - next->address % PAGE_BYTES + distance * PAGE_BYTES;
    } else if (a64_matches(word, 0x9f000000, 0x10000000)) { /* adr */
        scan->addresses[reg] = next->address + distance;
    } else if (a64_matches(word, 0xffc00000, 0x91000000)) { /* add, of a constant */
        scan->addresses[reg] = scan->pages[left] + a64_field(word, 10, 12);
    } else if (a64_matches(word, 0x3f200c00, 0x38200800) && a64_field(word, 22, 2)) { /* ldr, with an index */
        entry = (JumpTable){scan->addresses[left], .width = 1 << (word >> 30), .is_signed = a64_field(word, 23, 1)};
    } else if (a64_matches(word, 0xffe00000, 0x8b200000)) { /* add, of an extended register */
        entry = add_base(scan, right, left);
        entry.shift = a64_field(word, 10, 3);
        entry.is_signed = a64_field(word, 15, 1);
    } else if (a64_matches(word, 0xffe00000, 0x8b000000)) { /* add, of a shifted register */
        entry = scan->entries[right].width ? add_base(scan, right, left) : add_base(scan, left, right);
        entry.shift = a64_field(word, 10, 6);
    } else {
        IsaEffects effects = {0};
        a64_effects(word, &next->decoded, &effects);
        if (!effects.clobbered && (effects.count == 0 || effects.list[0].kind == EFFECT_STORE))
            return entry;
    }
    scan->entries[reg] = entry;
    return (JumpTable){0};
}

JumpTable jump_table_scan(Machine machine, TableScan *scan, const FlowInstruction *next, bool is_near)
{
    if (machine == MACHINE_X86_64)
        return x86_scan(scan, next, is_near);
    return next->decoded.length == A64_BYTES ? a64_scan(scan, next) : (JumpTable){0};
}

static uint64_t x86_bound(const FlowInstruction *compare, const FlowInstruction *branch)
{
    X86Instruction x86;
    IsaInstruction decoded;
    if (!x86_decode(compare->bytes, compare->decoded.length, &x86, &decoded) || !x86.decoded.raw.imm[0].size)
        return 0;
    uint64_t limit =
        x86.decoded.operand_width == 8 ? (uint8_t)x86.decoded.raw.imm[0].value.u : x86.decoded.raw.imm[0].value.u;
    x86_decode(branch->bytes, branch->decoded.length, &x86, &decoded);
    ZydisMnemonic condition = x86.decoded.mnemonic;
    if (condition == ZYDIS_MNEMONIC_JNBE || condition == ZYDIS_MNEMONIC_JBE)
        return limit + 1;
    return condition == ZYDIS_MNEMONIC_JNB || condition == ZYDIS_MNEMONIC_JB ? limit : 0;
}

uint64_t jump_table_bound(Machine machine, const FlowInstruction *compare, const FlowInstruction *branch)
{
    if (machine == MACHINE_X86_64)
        return x86_bound(compare, branch);
    uint32_t comparison = a64_word(compare->bytes), condition = a64_word(branch->bytes);
    if (!a64_matches(comparison, 0x7fc00000, 0x71000000)) /* cmp, with a constant */
        return 0;
    if (a64_matches(condition, 0xff00001e, 0x54000008)) /* b.hi, b.ls */
        return a64_field(comparison, 10, 12) + 1;
    return a64_matches(condition, 0xff00001e, 0x54000002) ? a64_field(comparison, 10, 12) : 0; /* b.hs, b.lo */
}

bool jump_table_target(const FlowCode *code, const JumpTable *table, uint64_t position, uint64_t *target)
{
    const uint8_t *bytes = code->read(code->context, table->address + position * table->width, table->width);
    if (!bytes)
        return false;
    ByteReader reader = {.next = bytes, .left = table->width};
    uint64_t entry = (table->is_signed ? byte_reader_signed : byte_reader_unsigned)(&reader, table->width);
    *target = table->base + (entry << table->shift);
    return true;
}
