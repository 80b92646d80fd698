#include "gpu/ptx/lexer.h"

static bool continues_name(char c)
{
    /* A bit for each ASCII character: $ and the digits, then the letters and _. */
    static const uint64_t members[4] = {0x03ff001000000000, 0x07fffffe87fffffe};
    return members[(uint8_t)c >> 6] >> (c & 63) & 1;
}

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

static const char *end_of_word(const char *at, const char *end, bool with_dots)
{
    for (;; at++) {
        if (at < end && (continues_name(*at) || (with_dots && *at == '.')))
            continue;
        if (end - at < 2 || at[0] != ':' || at[1] != ':')
            return at;
        at++;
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
    } else if (continues_name(*start) || *start == '%') {
        lexer->kind = g_ascii_isdigit(*start) ? TOKEN_NUMBER : TOKEN_NAME;
        after = end_of_word(after, end, true);
    } else if (*start == '.') {
        lexer->kind = TOKEN_DIRECTIVE;
        after = end_of_word(after, end, false);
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

guint slice_hash(gconstpointer slice)
{
    const Slice *text = slice;
    guint hash = 2166136261U;
    for (size_t i = 0; i < text->length; i++)
        hash = (hash ^ (unsigned char)text->start[i]) * 16777619U;
    return hash;
}

gboolean slice_equal(gconstpointer a, gconstpointer b)
{
    const Slice *left = a, *right = b;
    return left->length == right->length && memcmp(left->start, right->start, left->length) == 0;
}
