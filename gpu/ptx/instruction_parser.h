/* Reads an instruction's operands, and resolves their names. */
#pragma once
#include "gpu/ptx/parser.h"

/* Reads the operands of an instruction, and its semicolon. All but its `opcode`, `line` and guard is filled in. */
void parser_read_operands(Parser *parser, Instruction *instruction);

/* The number of the register of that name, which is marked as read; 0 for any other name. */
uint32_t parser_read_register(Parser *parser, Slice name);
