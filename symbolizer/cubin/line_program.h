/* Runs a DWARF line program with NVIDIA's opcodes for inlining.
 *
 * libdw cannot do this: it applies no relocations to a cubin, and numbers call sites per table where nvcc numbers
 * them per sequence. */
#pragma once
#include "symbolizer/cubin/line_header.h"

typedef struct {
    uint64_t address;
    uint32_t file, line;
    uint32_t call_row;    /* The row of the inlined call, counted from 1 in this sequence; 0 if not inlined. */
    uint32_t name_offset; /* The inlined function's name, among the unit's names in .debug_str. */
} CubinLineRow;

/* Consumes one sequence of `program`, appends its rows to the empty `rows` in order of address, and sets `*end` to the
 * address after it. `relocations` comes from cubin_elf_resolve_relocations; a sequence with none lies in section 0.
 * False if the sequence is damaged. */
bool cubin_line_program_run(const CubinLineHeader *header, GHashTable *relocations, ByteReader *program, GArray *rows,
                            uint64_t *end);
