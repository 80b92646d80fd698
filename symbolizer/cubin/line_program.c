#include "symbolizer/cubin/line_program.h"

#include "symbolizer/cubin/elf.h"

#include <dwarf.h>

enum { EXTENDED_INLINED_CALL = 0x90, EXTENDED_FUNCTION_NAME = 0x91 };

/* A sequence stays in one section and never goes back, which lookups rely on. */
static bool may_follow(const GArray *rows, uint64_t address)
{
    if (rows->len == 0)
        return true;
    uint64_t previous = g_array_index(rows, CubinLineRow, rows->len - 1).address;
    return address >= previous && cubin_address_section(address) == cubin_address_section(previous);
}

static void extended_run(ByteReader operands, GHashTable *relocations, LineState *state, CubinLineRow *row)
{
    switch (byte_reader_unsigned(&operands, 1)) {
    case DW_LNE_set_address: {
        const uint64_t *address = g_hash_table_lookup(relocations, operands.next);
        state->address = address ? *address : 0;
        break;
    }
    case EXTENDED_INLINED_CALL:
        row->call_row = byte_reader_uleb128(&operands);
        row->name_offset = byte_reader_uleb128(&operands);
        break;
    case EXTENDED_FUNCTION_NAME:
        row->name_offset = byte_reader_uleb128(&operands);
        break;
    default:
        break;
    }
    if (operands.failed)
        byte_reader_fail(&state->program);
}

bool cubin_line_program_run(const CubinLineHeader *header, GHashTable *relocations, ByteReader *program, GArray *rows,
                            uint64_t *end)
{
    LineState state = line_state_start(*program);
    CubinLineRow row = {0};
    bool is_ordered = true;
    ByteReader extended;
    LineEvent event;
    while ((event = line_program_step(&header->standard, &state, &extended)) == LINE_ROW || event == LINE_EXTENDED) {
        if (event == LINE_EXTENDED) {
            extended_run(extended, relocations, &state, &row);
            continue;
        }
        is_ordered &= may_follow(rows, state.address);
        row.address = state.address;
        row.file = state.file;
        row.line = state.line;
        g_array_append_val(rows, row);
    }
    *program = state.program;
    *end = state.address;
    return event == LINE_END_OF_SEQUENCE && is_ordered && may_follow(rows, state.address);
}
