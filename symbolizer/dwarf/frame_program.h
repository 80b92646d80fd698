/* Runs a function's call-frame instructions up to an address, which gives the row of DWARF's table that holds there. */
#pragma once
#include "symbolizer/dwarf/frame_table.h"

/* Rules for higher DWARF register numbers, those of vector registers, are dropped. */
enum { FRAME_COLUMNS = 33 };

typedef enum {
    COLUMN_SAME_VALUE,
    COLUMN_UNDEFINED,
    COLUMN_CFA_PLUS,      /* `offset` */
    COLUMN_REGISTER_PLUS, /* `base` and `offset` */
    COLUMN_EXPRESSION,
} FrameColumnKind;

typedef struct {
    FrameColumnKind kind;
    bool in_memory;        /* The value is where the register was saved. */
    uint64_t base, offset; /* The latter in two's complement. */
    ByteReader expression;
} FrameColumn;

typedef struct {
    FrameColumn cfa; /* COLUMN_REGISTER_PLUS or COLUMN_EXPRESSION, if it has been defined. */
    FrameColumn registers[FRAME_COLUMNS];
} FrameColumns;

/* False if the instructions are damaged or not known. `entry` is that of `table` for `address`. */
bool frame_program_run(const FrameTable *table, const FrameEntry *entry, uint64_t address, FrameColumns *row);
