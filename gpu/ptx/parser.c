#include "gpu/ptx/parser.h"

enum { MAX_QUOTED = 60 };

void parser_fail(Parser *parser, uint32_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!parser->error)
        g_set_error(&parser->error, PTX_ERROR, 0, "line %u: %s", line, cause);
    parser->lexer.next = parser->lexer.end;
    parser->lexer.kind = TOKEN_END;
}

int parser_quoted_length(Slice text)
{
    return MIN(text.length, MAX_QUOTED);
}

void parser_fail_at_token(Parser *parser, const char *wanted)
{
    const Lexer *lexer = &parser->lexer;
    if (lexer->kind == TOKEN_END)
        parser_fail(parser, lexer->line, "the PTX is cut short: it ends where %s should be", wanted);
    else if (lexer->kind == TOKEN_BAD && *lexer->text.start == '/')
        parser_fail(parser, lexer->line, "the PTX is cut short: a comment has no end");
    else if (lexer->kind == TOKEN_BAD && *lexer->text.start == '"')
        parser_fail(parser, lexer->line, "a string has no end");
    else if (lexer->kind == TOKEN_BAD)
        parser_fail(parser, lexer->line, "byte 0x%02x stands where %s should be", (uint8_t)*lexer->text.start, wanted);
    else
        parser_fail(parser, lexer->line, "%s'%.*s' stands where %s should be",
                    lexer->next == lexer->end ? "the PTX is cut short: " : "", parser_quoted_length(lexer->text),
                    lexer->text.start, wanted);
}

Slice parser_expect(Parser *parser, int kind, const char *wanted)
{
    Slice text = parser->lexer.text;
    if (!parser_accept(parser, kind))
        parser_fail_at_token(parser, wanted);
    return text;
}

uint32_t parser_new_register(Parser *parser)
{
    GArray *registers = parser->function->registers;
    return g_array_set_size(registers, registers->len + 1)->len - 1;
}
