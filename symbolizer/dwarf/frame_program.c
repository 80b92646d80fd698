#include "symbolizer/dwarf/frame_program.h"

#include <dwarf.h>

enum { PACKED_OPERAND_MASK = 0x3f, REMEMBERED_LIMIT = 16 };

typedef struct {
    const FrameTable *table;
    const CommonEntry *common;
    ByteReader code; /* The instructions that remain. The reader fails on damage. */
    uint64_t address;
    FrameColumns *row;
    const FrameColumns *initial; /* NULL during the common instructions. */
    FrameColumns *remembered;
    size_t depth;
} Machine;

static uint64_t take_unsigned(Machine *machine)
{
    return byte_reader_uleb128(&machine->code);
}

static uint64_t take_factored(Machine *machine, bool is_signed)
{
    return byte_reader_leb128(&machine->code, is_signed) * machine->common->data_alignment;
}

static ByteReader take_expression(Machine *machine)
{
    return byte_reader_take(&machine->code, take_unsigned(machine));
}

/* For an instruction that gives one register a rule, after that register's number. */
static FrameColumn take_column(Machine *machine, uint8_t opcode, uint64_t number)
{
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        return (FrameColumn){COLUMN_CFA_PLUS, true, .offset = take_factored(machine, opcode != DW_CFA_offset_extended)};
    case DW_CFA_GNU_negative_offset_extended:
        return (FrameColumn){COLUMN_CFA_PLUS, true, .offset = -take_factored(machine, false)};
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        return (FrameColumn){COLUMN_CFA_PLUS, .offset = take_factored(machine, opcode != DW_CFA_val_offset)};
    case DW_CFA_register:
        return (FrameColumn){COLUMN_REGISTER_PLUS, .base = take_unsigned(machine)};
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        return (FrameColumn){COLUMN_EXPRESSION, opcode == DW_CFA_expression, .expression = take_expression(machine)};
    case DW_CFA_undefined:
        return (FrameColumn){.kind = COLUMN_UNDEFINED};
    case DW_CFA_restore_extended:
        return machine->initial && number < FRAME_COLUMNS ? machine->initial->registers[number] : (FrameColumn){0};
    case DW_CFA_same_value:
        return (FrameColumn){0};
    default:
        byte_reader_fail(&machine->code);
        return (FrameColumn){0};
    }
}

static void define_register(Machine *machine, uint8_t opcode, uint64_t number)
{
    FrameColumn column = take_column(machine, opcode, number);
    if (number < FRAME_COLUMNS)
        machine->row->registers[number] = column;
}

static void define_cfa(Machine *machine, uint8_t opcode)
{
    FrameColumn *cfa = &machine->row->cfa;
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_register) {
        cfa->kind = COLUMN_REGISTER_PLUS;
        cfa->base = take_unsigned(machine);
    }
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
        cfa->offset = take_unsigned(machine);
    else if (opcode != DW_CFA_def_cfa_register)
        cfa->offset = take_factored(machine, true);
}

static void advance(Machine *machine, uint64_t units)
{
    machine->address += units * machine->common->code_alignment;
}

static void apply_extended(Machine *machine, uint8_t opcode)
{
    switch (opcode) {
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state: /* The unwinder strips every return address. */
        return;
    case DW_CFA_GNU_args_size:
        take_unsigned(machine);
        return;
    case DW_CFA_set_loc:
        machine->address = frame_table_address(machine->table, machine->common->address_encoding, &machine->code);
        return;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(machine, byte_reader_unsigned(&machine->code, 1 << (opcode - DW_CFA_advance_loc1)));
        return;
    case DW_CFA_remember_state:
        if (machine->depth < REMEMBERED_LIMIT)
            machine->remembered[machine->depth++] = *machine->row;
        else
            byte_reader_fail(&machine->code);
        return;
    case DW_CFA_restore_state:
        if (machine->depth > 0)
            *machine->row = machine->remembered[--machine->depth];
        else
            byte_reader_fail(&machine->code);
        return;
    case DW_CFA_def_cfa_expression:
        /* The offset stays, since assembly such as libgcrypt's goes back to it by naming only a register. */
        machine->row->cfa.kind = COLUMN_EXPRESSION;
        machine->row->cfa.expression = take_expression(machine);
        return;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        define_cfa(machine, opcode);
        return;
    default:
        define_register(machine, opcode, take_unsigned(machine));
    }
}

static bool run(Machine *machine, ByteReader code, uint64_t address)
{
    for (machine->code = code; machine->code.left && machine->address <= address;) {
        uint8_t opcode = byte_reader_unsigned(&machine->code, 1), operand = opcode & PACKED_OPERAND_MASK;
        if (opcode - operand == DW_CFA_advance_loc)
            advance(machine, operand);
        else if (opcode - operand == DW_CFA_offset)
            define_register(machine, DW_CFA_offset_extended, operand);
        else if (opcode - operand == DW_CFA_restore)
            define_register(machine, DW_CFA_restore_extended, operand);
        else
            apply_extended(machine, opcode);
    }
    return !machine->code.failed;
}

bool frame_program_run(const FrameTable *table, const FrameEntry *entry, uint64_t address, FrameColumns *row)
{
    FrameColumns remembered[REMEMBERED_LIMIT];
    Machine machine = {table, &entry->common, .address = entry->start, .row = row, .remembered = remembered};
    *row = (FrameColumns){0};
    if (!run(&machine, entry->common.instructions, address))
        return false;
    FrameColumns initial = *row;
    machine.initial = &initial;
    return run(&machine, entry->instructions, address);
}
