#include "symbolizer/dwarf/unwind_rule.h"

#include <dwarf.h>

#include "symbolizer/dwarf/frame_program.h"

enum { X86_64_RETURN = 16, AARCH64_RETURN = 30, OPERATION_LIMIT = 64 };

/* Only the operations that the unwinder evaluates get their operands. It gives up at any other, so it never reaches
 * operands that were taken for operations. */
static Dwarf_Op operation_take(ByteReader *code)
{
    Dwarf_Op operation = {.atom = byte_reader_unsigned(code, 1)};
    uint8_t atom = operation.atom;
    if (atom >= DW_OP_const1u && atom <= DW_OP_const8s) {
        size_t size = 1 << (atom - DW_OP_const1u) / 2;
        operation.number =
            (atom - DW_OP_const1u) % 2 ? byte_reader_signed(code, size) : byte_reader_unsigned(code, size);
    } else if (atom == DW_OP_constu || atom == DW_OP_plus_uconst || atom == DW_OP_bregx) {
        operation.number = byte_reader_uleb128(code);
    } else if (atom == DW_OP_consts || (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)) {
        operation.number = byte_reader_leb128(code, true);
    }
    if (atom == DW_OP_bregx)
        operation.number2 = byte_reader_leb128(code, true);
    return operation;
}

/* An expression that cannot be read has no operations, so its evaluation fails. */
static ValueRule expression_compile(ByteReader code, bool starts_from_cfa)
{
    Dwarf_Op operations[OPERATION_LIMIT];
    size_t count = 0;
    if (starts_from_cfa)
        operations[count++] = (Dwarf_Op){.atom = DW_OP_call_frame_cfa};
    while (code.left && count < OPERATION_LIMIT)
        operations[count++] = operation_take(&code);
    if (code.left || code.failed)
        count = 0;
    return (ValueRule){
        .kind = VALUE_EXPRESSION, .offset = count, .operations = g_memdup2(operations, count * sizeof *operations)};
}

static ValueRule compile(const FrameColumn *column, bool is_cfa)
{
    if (column->kind == COLUMN_EXPRESSION)
        return expression_compile(column->expression, !is_cfa);
    bool from_cfa = column->kind == COLUMN_CFA_PLUS;
    if (column->base < FRAME_COLUMNS && (int64_t)column->offset == (int32_t)column->offset)
        return (ValueRule){.kind = from_cfa ? VALUE_CFA_PLUS : VALUE_REGISTER_PLUS,
                           .base = column->base,
                           .offset = (int32_t)column->offset};
    const Dwarf_Op sum[] = {{.atom = from_cfa ? DW_OP_call_frame_cfa : DW_OP_bregx, .number = column->base},
                            {.atom = DW_OP_plus_uconst, .number = column->offset}};
    return (ValueRule){.kind = VALUE_EXPRESSION, .offset = G_N_ELEMENTS(sum), .operations = g_memdup2(sum, sizeof sum)};
}

UnwindRule *unwind_rule_read(const FrameTable *table, uint64_t address)
{
    FrameEntry entry;
    FrameColumns row;
    if (!table || !frame_table_find(table, address, &entry) || entry.common.return_register >= FRAME_COLUMNS ||
        !frame_program_run(table, &entry, address, &row) || row.cfa.kind == COLUMN_SAME_VALUE)
        return NULL;
    UnwindRule head = {.cfa = compile(&row.cfa, true),
                       .return_register = entry.common.return_register,
                       .signal_frame = entry.common.signal_frame};

    /* The general registers are numbered below the usual column of the return address; AArch64 assembly may name any
     * of them instead. Other undefined registers keep their values. */
    int last = head.return_register == X86_64_RETURN ? X86_64_RETURN : AARCH64_RETURN;
    head.outermost = head.return_register == last && row.registers[last].kind == COLUMN_UNDEFINED;
    ValueRule registers[FRAME_COLUMNS];
    for (int number = 0; number <= last; number++) {
        const FrameColumn *column = &row.registers[number];
        if (column->kind == COLUMN_SAME_VALUE || column->kind == COLUMN_UNDEFINED)
            continue;
        ValueRule *saved = &registers[head.count++];
        *saved = compile(column, false);
        saved->target = number;
        saved->in_memory = column->in_memory;
    }

    UnwindRule *rule = g_malloc(sizeof head + head.count * sizeof *registers);
    *rule = head;
    memcpy(rule->registers, registers, head.count * sizeof *registers);
    return rule;
}

void unwind_rule_destroy(UnwindRule *rule)
{
    if (!rule)
        return;
    g_free(rule->cfa.operations);
    for (int i = 0; i < rule->count; i++)
        g_free(rule->registers[i].operations);
    g_free(rule);
}
