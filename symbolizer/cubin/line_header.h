/* The header of one table in a cubin's .debug_line, which holds a table per linked unit. */
#pragma once
#include "symbolizer/dwarf/line_program.h"

#include <glib.h>

typedef struct {
    LineHeader standard;
    GArray *files;
    bool has_names_offset; /* Whether the unit names inlined functions in .debug_str, */
    uint32_t names_offset; /* and where it claims that those names start. */
} CubinLineHeader;

/* Consumes one table of `section`, whose bytes the result borrows. NULL if the header is damaged or not DWARF
 * 2 to 4. */
CubinLineHeader *cubin_line_header_read(ByteReader *section);
void cubin_line_header_destroy(CubinLineHeader *header);

/* The path of the file numbered `number`, from 1, or NULL. It lives as long as the header. */
const char *cubin_line_header_path(CubinLineHeader *header, uint64_t number);
