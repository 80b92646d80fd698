/* Splits PTX into tokens, passing over white space and comments. It borrows the text. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Any other token is one character, which is its kind. */
enum { TOKEN_END = 256, TOKEN_NAME, TOKEN_DIRECTIVE, TOKEN_NUMBER, TOKEN_STRING, TOKEN_BAD };

typedef struct {
    const char *start;
    size_t length;
} Slice;

typedef struct {
    const char *next, *end;
    int kind;   /* Of the current token. */
    Slice text; /* A name includes its dotted parts, as in ld.shared::cta.f32; a directive has one part. */
    uint32_t line;
} Lexer;

/* At the first token. A byte-order mark before the text and NULs after it are ignored. */
Lexer lexer_start(const char *text, size_t size);
void lexer_advance(Lexer *lexer);

/* To the first token of the next line, for the directives that have no semicolon. */
void lexer_skip_line(Lexer *lexer);

/* False for a floating-point number. */
bool lexer_integer(const Lexer *lexer, uint64_t *value);

static inline bool slice_is(Slice slice, const char *text)
{
    return slice.length == strlen(text) && memcmp(slice.start, text, slice.length) == 0;
}

/* For hash tables whose keys begin with a Slice. */
guint slice_hash(gconstpointer slice);
gboolean slice_equal(gconstpointer a, gconstpointer b);
