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

uint64_t line_text_hash(Span line)
{
    static const uint64_t FNV_BASIS = 0xcbf29ce484222325, FNV_PRIME = 0x100000001b3;
    uint64_t hash = FNV_BASIS;
    for (Token token = next_token(&line); token.span.start < token.span.end; token = next_token(&line)) {
        for (const char *at = token.span.start; !token.is_number && at < token.span.end; at++)
            hash = (hash ^ (uint8_t)*at) * FNV_PRIME;
        hash = (hash ^ (token.is_number ? '\n' : ' ')) * FNV_PRIME;
    }
    return hash;
}

static bool is_one_of(Span word, const char *const *choices)
{
    size_t length = word.end - word.start;
    for (; *choices; choices++)
        if (strlen(*choices) == length && g_ascii_strncasecmp(word.start, *choices, length) == 0)
            return true;
    return false;
}

static bool names_time(Span word)
{
    static const char *const parts[] = {"time",  "timing", "elapsed",    "duration",  "second",  "flop",
                                        "speed", "clock",  "throughput", "bandwidth", "latency", NULL};
    static const char *const words[] = {"took", "wall", "cpu", "real", "user", "sys",
                                        "sec",  "secs", "ms",  "rate", NULL};
    for (const char *const *part = parts; *part; part++)
        for (const char *at = word.start; word.end - at >= (ptrdiff_t)strlen(*part); at++)
            if (g_ascii_strncasecmp(at, *part, strlen(*part)) == 0)
                return true;
    return is_one_of(word, words);
}

/* `before` reaches back to the last number, and `after` to the end of the line. */
static bool is_time(Span before, Span after)
{
    static const char *const units[] = {"s",       "sec",          "secs",   "second",       "seconds", "ms",
                                        "msec",    "milliseconds", "us",     "usec",         "ns",      "min",
                                        "minutes", "mflops",       "gflops", "microseconds", NULL};
    bool is_clock = (before.end - before.start == 1 && *before.start == ':') ||
                    (is_at(after.start, after.end, ":") && is_at(after.start + 1, after.end, G_CSET_DIGITS));
    Span unit = next_token(&after).span, next = next_token(&after).span;
    if (is_at(next.start, next.end, "/"))
        unit = next_token(&after).span;
    /* In "s = 5" the word names the next number, and is no unit. */
    if (is_clock || (is_one_of(unit, units) && !is_at(next.start, next.end, "=")))
        return true;
    while (before.start < before.end)
        if (names_time(next_token(&before).span))
            return true;
    return false;
}

bool line_has_time(Span line)
{
    for (const char *last = line.start; line.start < line.end;) {
        Token token = next_token(&line);
        if (token.is_number && is_time((Span){last, token.span.start}, line))
            return true;
        last = token.is_number ? line.start : last;
    }
    return false;
}

bool lines_next_unlike_numbers(Span *a, Span *b, NumberPair *pair)
{
    for (const char *last = a->start; a->start < a->end;) {
        Token of_a = next_token(a), of_b = next_token(b);
        if (of_a.is_number && of_b.is_number && !spans_equal(of_a.span, of_b.span)) {
            *pair = (NumberPair){of_a.span, of_b.span, is_time((Span){last, of_a.span.start}, *a),
                                 relative_difference(number_value(of_a.span), number_value(of_b.span))};
            return true;
        }
        last = of_a.is_number ? a->start : last;
    }
    return false;
}
