#include "report/compare/output_difference.h"

#include <math.h>

#include "report/compare/output_numbers.h"
#include "report/display_text.h"

enum { EXCERPT_BYTES = 100, EXCERPT_LEAD_BYTES = 50 };

/* A sum whose order varies wobbles in its last digits, and can still be seen to change by far more. A time varies by
 * more than this, and is never held against the build. */
static const double MOST_ROUNDING_SPREAD = 1e-6, BEYOND_ROUNDING = 1000;

typedef struct {
    const OutputHistory *a, *b;
    OutputDifference *result;
    bool lines_may_be_shifted;
} Differ;

static char *excerpt(Span line, const char *from, const char *to)
{
    const char *end = line.end - (line.end > line.start && line.end[-1] == '\n');
    g_autofree char *bytes = g_strndup(from, MAX(MIN(to, end), from) - from), *shown = display_text(bytes);
    return g_strconcat(from > line.start ? "..." : "", shown, NULL);
}

static char *excerpt_of_line(Span line, const char *from)
{
    const char *to = from + MIN(line.end - from, EXCERPT_BYTES);
    g_autofree char *text = excerpt(line, from, to);
    return g_strconcat(text, line.end - to > 1 ? "..." : "", NULL);
}

/* `a_at` and `b_at` are places in the lines that correspond, at or before the difference. */
static void note_difference(Differ *differ, guint index, Span a, const char *a_at, Span b, const char *b_at)
{
    OutputDifference *result = differ->result;
    const OutputCapture *capture = a.start ? differ->a->first : differ->b->first;
    result->differing_lines++;
    if (result->differs)
        return;
    result->differs = true;
    result->first_line = output_capture_line_number(capture, index);
    result->first_is_in_gap =
        capture->has_gap && (index == capture->gap_line || (result->is_binary && index > capture->gap_line));
    if (result->first_is_in_gap) {
        result->first_byte = output_capture_line(capture, capture->gap_line).start - capture->text->str;
        return;
    }

    for (; a_at && b_at && a_at < a.end && b_at < b.end && *a_at == *b_at; a_at++)
        b_at++;
    result->first_byte = (a.start ? a_at : b_at) - capture->text->str + 1;
    if (result->is_binary)
        return;
    ptrdiff_t offset = a.start && b.start ? MIN(a_at - a.start, b_at - b.start) : 0;
    ptrdiff_t skipped = offset > EXCERPT_BYTES * 3 / 4 ? offset - EXCERPT_LEAD_BYTES : 0;
    result->a_text = a.start ? excerpt_of_line(a, a.start + skipped) : NULL;
    result->b_text = b.start ? excerpt_of_line(b, b.start + skipped) : NULL;
    g_autofree char *lead = b.start ? excerpt(b, b.start + skipped, b_at) : g_strdup("");
    result->column = g_utf8_strlen(lead, -1);
}

static void note_numbers(Differ *differ, guint index, const NumberPair *pair)
{
    OutputDifference *result = differ->result;
    if (differ->lines_may_be_shifted ||
        (result->a_number && pair->relative_difference <= result->largest_relative_difference))
        return;
    g_free(result->a_number);
    g_free(result->b_number);
    result->a_number = g_strndup(pair->a.start, pair->a.end - pair->a.start);
    result->b_number = g_strndup(pair->b.start, pair->b.end - pair->b.start);
    result->largest_relative_difference = pair->relative_difference;
    result->largest_line = output_capture_line_number(differ->a->first, index);
}

static bool is_beyond_variation(const Differ *differ, const NumberPair *pair)
{
    double spread =
        fmax(output_history_number_spread(differ->a, pair->a), output_history_number_spread(differ->b, pair->b));
    return spread == 0 || (pair->relative_difference > BEYOND_ROUNDING * spread &&
                           (spread <= MOST_ROUNDING_SPREAD || isinf(pair->relative_difference)));
}

/* Whether any of them differ. */
static bool compare_numbers(Differ *differ, guint index, Span a, Span b)
{
    bool differs = false;
    Span a_rest = a, b_rest = b;
    for (NumberPair pair; lines_next_unlike_numbers(&a_rest, &b_rest, &pair);) {
        if (!is_beyond_variation(differ, &pair))
            continue;
        if (!differs)
            note_difference(differ, index, a, pair.a.start, b, pair.b.start);
        note_numbers(differ, index, &pair);
        differs = true;
    }
    return differs;
}

static void compare_lines(Differ *differ, guint a_index, guint b_index)
{
    OutputDifference *result = differ->result;
    Span a = output_capture_line(differ->a->first, a_index), b = output_capture_line(differ->b->first, b_index);
    LineVariation variation =
        MAX(output_history_line_variation(differ->a, a), output_history_line_variation(differ->b, b));
    if (differ->a->first->has_gap && a_index == differ->a->first->gap_line && variation != LINE_STEADY) {
        result->gap_varies = true;
        return;
    }
    result->varying_lines += variation != LINE_STEADY;
    if (variation == LINE_VARIES_IN_TEXT || spans_equal(a, b) || (result->is_binary && variation != LINE_STEADY))
        return;
    if (!result->is_binary && lines_have_same_text(a, b) &&
        (compare_numbers(differ, a_index, a, b) || variation != LINE_STEADY))
        return;
    note_difference(differ, a_index, a, a.start, b, b.start);
    result->only_numbers_differ = false;
    differ->lines_may_be_shifted = differ->a->first->line_ends->len != differ->b->first->line_ends->len;
}

static void note_extra_lines(Differ *differ, guint shared)
{
    guint a_lines = differ->a->first->line_ends->len, b_lines = differ->b->first->line_ends->len;
    Span a = a_lines > shared ? output_capture_line(differ->a->first, shared) : (Span){0};
    Span b = b_lines > shared ? output_capture_line(differ->b->first, shared) : (Span){0};
    note_difference(differ, shared, a, a.start, b, b.start);
    differ->result->differing_lines += MAX(a_lines, b_lines) - shared - 1;
    differ->result->only_numbers_differ = false;
}

static bool is_binary(const OutputCapture *capture)
{
    return strlen(capture->text->str) < capture->text->len;
}

OutputDifference *output_difference_create(const OutputHistory *a, const OutputHistory *b)
{
    OutputDifference *result = g_new(OutputDifference, 1);
    *result = (OutputDifference){.name = g_strdup(a->name),
                                 .a_bytes = a->first->bytes,
                                 .b_bytes = b->first->bytes,
                                 .is_binary = is_binary(a->first) || is_binary(b->first),
                                 .has_gap = a->first->has_gap || b->first->has_gap,
                                 .is_ragged = a->is_ragged || b->is_ragged,
                                 .only_numbers_differ = true};
    Differ differ = {a, b, result, false};
    guint a_lines = a->first->line_ends->len, b_lines = b->first->line_ends->len, shared = MIN(a_lines, b_lines);
    guint tail = result->is_ragged ? MIN(MIN(a->steady_tail, b->steady_tail), shared) : 0;
    guint head = MIN(MIN(a->steady_head, b->steady_head), shared - tail);
    for (guint i = 0; i < head; i++)
        compare_lines(&differ, i, i);
    for (guint i = tail; i > 0; i--)
        compare_lines(&differ, a_lines - i, b_lines - i);
    if (!result->is_ragged && a_lines != b_lines)
        note_extra_lines(&differ, shared);
    result->only_numbers_differ &= result->differs;
    return result;
}

void output_difference_destroy(OutputDifference *difference)
{
    if (!difference)
        return;
    g_free(difference->name);
    g_free(difference->a_text);
    g_free(difference->b_text);
    g_free(difference->a_number);
    g_free(difference->b_number);
    g_free(difference);
}
