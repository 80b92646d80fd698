/* What the two halves of the parser share: module.c reads declarations, and instruction_parser.c instructions.
 * After the first error every token is TOKEN_END, so loops need only watch for that. */
#pragma once
#include "gpu/ptx/module.h"
#include "gpu/ptx/scopes.h"

/* A use of a label, which may be defined further on. */
typedef struct {
    Slice name;
    uint32_t operand, line;
} LabelUse;

typedef struct {
    Lexer lexer;
    GError *error;
    PtxModule *module;
    Scopes scopes;
    GHashTable *functions; /* By name. */
    uint32_t variables;
    size_t registers_left;
    size_t targets_left; /* Lists of targets are copied for each use, so their sum is held to the size of the text. */

    PtxFunction *function;
    PtxFunction scratch;          /* Its arrays are lent to each function while it is read, so that they seldom grow. */
    GArray *label_uses, *targets; /* LabelUse, Slice */
} Parser;

G_GNUC_PRINTF(3, 4) void parser_fail(Parser *parser, uint32_t line, const char *format, ...);

/* Fails, saying that `wanted` should stand in place of the current token. */
void parser_fail_at_token(Parser *parser, const char *wanted);

/* Passes the current token if it is of that kind. */
static inline bool parser_accept(Parser *parser, int kind)
{
    if (parser->lexer.kind != kind)
        return false;
    lexer_advance(&parser->lexer);
    return true;
}

/* Passes the current token, and returns its text. */
Slice parser_expect(Parser *parser, int kind, const char *wanted);

uint32_t parser_new_register(Parser *parser);

/* Reads the operands of an instruction, and its semicolon. All but its `opcode`, `line` and guard is filled in. */
void parser_read_operands(Parser *parser, Instruction *instruction);

/* The register of that name, which is thereby read; 0 for any other name. */
uint32_t parser_read_register(Parser *parser, Slice name);
