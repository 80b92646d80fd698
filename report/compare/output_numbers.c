#include "report/compare/output_numbers.h"

#include <math.h>

enum { LONGEST_NUMBER = 400 };

typedef struct {
    Span span; /* Empty at the end of the line. */
    bool is_number;
} Token;

static bool is_at(const char *at, const char *end, const char *choices)
{
    return at < end && *at && strchr(choices, *at);
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && g_ascii_isdigit(*at))
        at++;
    return at;
}

static const char *skip_word(const char *at, const char *end)
{
    while (at < end && (g_ascii_isalnum(*at) || *at == '_'))
        at++;
    return at;
}

static const char *skip_non_finite(const char *at, const char *end)
{
    size_t length = skip_word(at, end) - at;
    bool is_one = (length == 3 && g_ascii_strncasecmp(at, "nan", 3) == 0) ||
                  ((length == 3 || length == 8) && g_ascii_strncasecmp(at, "infinity", length) == 0);
    return is_one ? at + length : NULL;
}

/* The end of the number at `at`, or NULL if there is none. */
static const char *skip_number(const char *at, const char *end)
{
    at += is_at(at, end, "+-");
    const char *next = skip_digits(at, end);
    bool has_point = is_at(next, end, ".");
    if (has_point)
        next = skip_digits(next + 1, end);
    if (next - at == has_point)
        return skip_non_finite(at, end);

    if (is_at(next, end, "eEdDqQ")) {
        const char *digits = next + 1 + is_at(next + 1, end, "+-");
        return skip_digits(digits, end) > digits ? skip_digits(digits, end) : next;
    }
    /* Fortran drops the letter to make room for a third digit: 0.1234+105. */
    bool has_bare_exponent =
        has_point && is_at(next, end, "+-") && skip_digits(next + 1, end) == next + 4 && !is_at(next + 4, end, ".");
    return has_bare_exponent ? next + 4 : next;
}

static Token next_token(Span *line)
{
    while (is_at(line->start, line->end, " \t\r\n"))
        line->start++;
    const char *start = line->start, *number = skip_number(start, line->end);
    bool is_number = number && number - start <= LONGEST_NUMBER;
    line->start = number ? number : MAX(skip_word(start, line->end), start + (start < line->end));
    return (Token){{start, line->start}, is_number};
}

static long double number_value(Span span)
{
    char text[LONGEST_NUMBER + 2], *out = text;
    for (const char *at = span.start; at < span.end; at++) {
        if (at > span.start && (*at == '+' || *at == '-') && !g_ascii_isalpha(at[-1]))
            *out++ = 'e';
        *out++ = strchr("dDqQ", *at) ? 'e' : *at;
    }
    *out = '\0';
    return strtold(text, NULL);
}

static double relative_difference(long double a, long double b)
{
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isfinite(a) && isfinite(b) ? (double)(fabsl(a - b) / fmaxl(fabsl(a), fabsl(b))) : INFINITY;
}

bool lines_have_same_text(Span a, Span b)
{
    while (a.start < a.end || b.start < b.end) {
        Token of_a = next_token(&a), of_b = next_token(&b);
        if (!(of_a.is_number && of_b.is_number) && !spans_equal(of_a.span, of_b.span))
            return false;
    }
    return true;
}

bool lines_next_unlike_numbers(Span *a, Span *b, NumberPair *pair)
{
    while (a->start < a->end) {
        Token of_a = next_token(a), of_b = next_token(b);
        if (of_a.is_number && of_b.is_number && !spans_equal(of_a.span, of_b.span)) {
            *pair = (NumberPair){of_a.span, of_b.span,
                                 relative_difference(number_value(of_a.span), number_value(of_b.span))};
            return true;
        }
    }
    return false;
}
