#include "symbolizer/dwarf/unwind_rule.h"

#include <dwarf.h>
#include <glib.h>
#include <stdlib.h>

enum { MAX_REGISTERS = 33, X86_64_RETURN = 16, AARCH64_RETURN = 30 };

static bool fits_offset(Dwarf_Word number)
{
    return (int64_t)number == (int32_t)number;
}

static ValueRule compile(const Dwarf_Op *operations, size_t count)
{
    const Dwarf_Op *first = &operations[0];
    if (first->atom == DW_OP_call_frame_cfa && count == 1)
        return (ValueRule){.kind = VALUE_CFA_PLUS};
    if (first->atom == DW_OP_call_frame_cfa && count == 2 && operations[1].atom == DW_OP_plus_uconst &&
        fits_offset(operations[1].number))
        return (ValueRule){.kind = VALUE_CFA_PLUS, .offset = (int32_t)operations[1].number};
    if ((first->atom == DW_OP_bregx || first->atom == DW_OP_regx) && count == 1 && first->number < MAX_REGISTERS &&
        fits_offset(first->number2))
        return (ValueRule){.kind = VALUE_REGISTER_PLUS,
                           .base = first->number,
                           .offset = first->atom == DW_OP_bregx ? (int32_t)first->number2 : 0};
    return (ValueRule){
        .kind = VALUE_EXPRESSION, .offset = count, .operations = g_memdup2(operations, count * sizeof *operations)};
}

static UnwindRule *read_frame(Dwarf_Frame *frame)
{
    UnwindRule head = {0};
    ValueRule registers[MAX_REGISTERS];
    Dwarf_Op *operations, scratch[3];
    size_t count;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &head.signal_frame);
    if (return_register < 0 || return_register >= MAX_REGISTERS || dwarf_frame_cfa(frame, &operations, &count) != 0 ||
        count == 0)
        return NULL;
    head.cfa = compile(operations, count);
    head.return_register = return_register;

    /* The general registers are numbered below the usual column of the return address; AArch64 assembly may name any
     * of them instead. Other undefined registers keep their values, since libdw calls some live ones undefined. */
    int last = return_register == X86_64_RETURN ? X86_64_RETURN : AARCH64_RETURN;
    for (int number = 0; number <= last; number++) {
        if (dwarf_frame_register(frame, number, scratch, &operations, &count) != 0)
            continue;
        if (count == 0) {
            head.outermost = number == last && number == return_register && operations;
            continue;
        }
        bool is_value = count > 1 && operations[count - 1].atom == DW_OP_stack_value;
        ValueRule *rule = &registers[head.count++];
        *rule = compile(operations, count - is_value);
        rule->target = number;
        rule->in_memory = !is_value && operations[0].atom != DW_OP_regx;
    }

    UnwindRule *rule = g_malloc(sizeof head + head.count * sizeof *registers);
    *rule = head;
    memcpy(rule->registers, registers, head.count * sizeof *registers);
    return rule;
}

UnwindRule *unwind_rule_read(Dwarf_CFI *cfi, uint64_t address)
{
    Dwarf_Frame *frame;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return NULL;
    UnwindRule *rule = read_frame(frame);
    free(frame);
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
