#include "gpu/ptx/lexer.h"

enum { IN_NAMES = 1, IS_DOT = 2 };

__extension__ static const uint8_t CLASSES[256] = {
    ['$'] = IN_NAMES, ['0' ... '9'] = IN_NAMES, ['A' ... 'Z'] = IN_NAMES,
    ['_'] = IN_NAMES, ['a' ... 'z'] = IN_NAMES, ['.'] = IS_DOT,
};

static const char *end_of_line(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', end - at);
    return newline ? newline : end;
}

static const char *skip_blanks(Lexer *lexer)
{
    const char *at = lexer->next, *end = lexer->end;
    while (at < end) {
        if (g_ascii_isspace(*at)) {
            lexer->line += *at++ == '\n';
        } else if (*at != '/' || end - at < 2 || (at[1] != '/' && at[1] != '*')) {
            break;
        } else if (at[1] == '/') {
            at = end_of_line(at, end);
        } else {
            const char *close = memmem(at + 2, end - at - 2, "*/", 2);
            if (!close)
                break;
            for (; at < close + 2; at++)
                lexer->line += *at == '\n';
        }
    }
    return at;
}

static const char *end_of_word(const char *at, const char *end, unsigned classes)
{
    for (;;) {
        while (at < end && CLASSES[(uint8_t)*at] & classes)
            at++;
        if (end - at < 2 || at[0] != ':' || at[1] != ':')
            return at;
        at += 2;
    }
}

/* NULL if the line ends first. */
static const char *end_of_string(const char *at, const char *end)
{
    for (; at < end && *at != '\n'; at++) {
        if (*at == '"')
            return at + 1;
        at += *at == '\\' && end - at > 1;
    }
    return NULL;
}

void lexer_advance(Lexer *lexer)
{
    uint32_t line_before = lexer->line;
    const char *start = skip_blanks(lexer), *end = lexer->end, *after = start + 1;
    if (start == end) {
        lexer->kind = TOKEN_END;
        lexer->line = line_before;
        after = end;
    } else if (CLASSES[(uint8_t)*start] == IN_NAMES || *start == '%') {
        lexer->kind = g_ascii_isdigit(*start) ? TOKEN_NUMBER : TOKEN_NAME;
        after = end_of_word(after, end, IN_NAMES | IS_DOT);
    } else if (*start == '.') {
        lexer->kind = TOKEN_DIRECTIVE;
        after = end_of_word(after, end, IN_NAMES);
    } else if (*start == '"') {
        const char *closed = end_of_string(after, end);
        lexer->kind = closed ? TOKEN_STRING : TOKEN_BAD;
        after = closed ? closed : after;
    } else {
        bool is_open_comment = *start == '/' && after < end && *after == '*';
        lexer->kind = g_ascii_ispunct(*start) && !is_open_comment ? *start : TOKEN_BAD;
    }
    lexer->text = (Slice){start, after - start};
    lexer->next = after;
}

Lexer lexer_start(const char *text, size_t size)
{
    Lexer lexer = {.next = size ? text : "", .line = 1};
    lexer.end = lexer.next + size;
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        lexer.next += 3;
    while (lexer.end > lexer.next && (!lexer.end[-1] || g_ascii_isspace(lexer.end[-1])))
        lexer.end--;
    lexer_advance(&lexer);
    return lexer;
}

void lexer_skip_line(Lexer *lexer)
{
    lexer->next = end_of_line(lexer->next, lexer->end);
    lexer_advance(lexer);
}

bool lexer_integer(const Lexer *lexer, uint64_t *value)
{
    const char *at = lexer->text.start, *end = at + lexer->text.length;
    if (lexer->kind != TOKEN_NUMBER)
        return false;
    end -= end[-1] == 'U';
    int base = *at == '0' ? 8 : 10;
    if (*at == '0' && end - at > 2 && strchr("xXbB", at[1])) {
        base = g_ascii_tolower(at[1]) == 'x' ? 16 : 2;
        at += 2;
    }
    for (*value = 0; at < end; at++) {
        int digit = g_ascii_xdigit_value(*at);
        if (digit < 0 || digit >= base)
            return false;
        *value = *value * base + digit;
    }
    return true;
}

static uint64_t mix(uint64_t bits)
{
    bits *= 0x9e3779b97f4a7c15;
    return bits ^ bits >> 32;
}

guint slice_hash(gconstpointer slice)
{
    const Slice *text = slice;
    uint64_t hash = text->length, word;
    size_t i = 0;
    /* Mangled names are long. */
    for (; i + sizeof word <= text->length; i += sizeof word) {
        memcpy(&word, text->start + i, sizeof word);
        hash = mix(hash ^ word);
    }
    for (word = 0; i < text->length; i++)
        word = word << 8 | (uint8_t)text->start[i];
    return mix(hash ^ word);
}

gboolean slice_equal(gconstpointer a, gconstpointer b)
{
    const Slice *left = a, *right = b;
    return left->length == right->length && memcmp(left->start, right->start, left->length) == 0;
}
