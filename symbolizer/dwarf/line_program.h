/* Runs a DWARF line program, of version 2 to 5, one row at a time. */
#pragma once
#include "base/byte_reader.h"

typedef struct {
    unsigned version;
    uint8_t instruction_length, line_range, opcode_base;
    int line_base;
    bool starts_as_statement;
    ByteReader operand_counts; /* Of each standard opcode, from 1. */
    ByteReader names;          /* The rest of the header: directories and files. */
    ByteReader program;
} LineHeader;

typedef struct {
    ByteReader program; /* The opcodes that remain. The reader fails on damage. */
    uint64_t address;
    uint32_t file, line;
    bool is_negated; /* Whether the row is a statement is the opposite of what the header says. */
} LineState;

typedef enum {
    LINE_ROW,
    LINE_END_OF_SEQUENCE, /* The address is the first one outside. */
    LINE_EXTENDED,        /* Any other extended opcode, DW_LNE_set_address among them, is the caller's to apply. */
    LINE_END_OF_PROGRAM,
} LineEvent;

/* Consumes the length that starts a unit or table of DWARF, and says whether its offsets take 4 bytes or 8. */
uint64_t initial_length_read(ByteReader *section, size_t *offset_size);

/* Consumes one table of `section`, whose bytes `header` borrows. False if the header is damaged. */
bool line_header_read(ByteReader *section, LineHeader *header);

/* The state at the start of the sequence that `program` begins with. */
LineState line_state_start(ByteReader program);

/* For LINE_EXTENDED, `extended` gets the opcode and its operands. */
LineEvent line_program_step(const LineHeader *header, LineState *state, ByteReader *extended);
