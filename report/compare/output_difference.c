#include "report/compare/output_difference.h"

#include <math.h>

#include "base/number_table.h"
#include "base/text/display_text.h"
#include "report/compare/output_numbers.h"

enum { EXCERPT_BYTES = 100, EXCERPT_LEAD_BYTES = 50 };

/* A sum whose order varies wobbles in its last digits (a spread up to MOST_ROUNDING_SPREAD), so a change of
 * BEYOND_ROUNDING times its spread is real. A time has a greater spread, and never counts as a difference. */
static const double MOST_ROUNDING_SPREAD = 1e-6, BEYOND_ROUNDING = 1000;

typedef struct {
    const OutputHistory *a, *b;
    OutputDifference *result;
    bool lines_may_be_shifted;
    double largest_divergence;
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
    result->first_byte = output_capture_line(capture, index).start - capture->text->str +
                         (a.start ? a_at - a.start : b_at - b.start) + 1;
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

static double spread_of(const Differ *differ, const NumberPair *pair)
{
    return fmax(output_history_number_spread(differ->a, pair->a), output_history_number_spread(differ->b, pair->b));
}

static bool is_beyond_variation(const Differ *differ, const NumberPair *pair)
{
    double spread = spread_of(differ, pair);
    return spread == 0 || (pair->relative_difference > BEYOND_ROUNDING * spread &&
                           (spread <= MOST_ROUNDING_SPREAD || isinf(pair->relative_difference)));
}

/* Whether any of the lines' numbers differ. Where one side alone varies, every changed number counts but times. */
static bool compare_numbers(Differ *differ, guint index, Span a, Span b, bool one_side_varies)
{
    bool differs = false;
    Span a_rest = a, b_rest = b;
    for (NumberPair pair; lines_next_unlike_numbers(&a_rest, &b_rest, &pair);) {
        if (one_side_varies ? pair.is_time : !is_beyond_variation(differ, &pair))
            continue;
        if (!differs)
            note_difference(differ, index, a, pair.a.start, b, pair.b.start);
        note_numbers(differ, index, &pair);
        differs = true;
    }
    return differs;
}

static void note_unlike_lines(Differ *differ, guint index, Span a, Span b)
{
    note_difference(differ, index, a, a.start, b, b.start);
    differ->result->only_numbers_differ = false;
    differ->lines_may_be_shifted =
        !differ->result->is_ragged && differ->a->first->line_ends->len != differ->b->first->line_ends->len;
}

/* Keeps the left-out line that diverges most: by a number's difference over its spread, 1 for text and 0 for a time. */
static void note_left_out(Differ *differ, guint index, Span a, Span b)
{
    OutputDifference *result = differ->result;
    if (result->is_binary || spans_equal(a, b))
        return;
    bool same_text = lines_have_same_text(a, b);
    double divergence = !same_text;
    Span a_rest = a, b_rest = b;
    for (NumberPair pair; same_text && lines_next_unlike_numbers(&a_rest, &b_rest, &pair);)
        divergence = fmax(divergence, pair.is_time ? 0 : pair.relative_difference / spread_of(differ, &pair));
    if (result->a_left_out && divergence <= differ->largest_divergence)
        return;
    differ->largest_divergence = divergence;
    g_free(result->a_left_out);
    g_free(result->b_left_out);
    result->a_left_out = excerpt_of_line(a, a.start);
    result->b_left_out = excerpt_of_line(b, b.start);
    result->left_out_line = output_capture_line_number(differ->a->first, index);
}

static bool is_unsteady(const OutputHistory *history, Span line)
{
    return output_history_line_variation(history, line) > LINE_VARIES_IN_TIMES;
}

/* Varying text does not count if the line has a time, whose unit may change, or if the output's length varies: the
 * other side may be steady by chance. */
static bool varies_on_one_side(const Differ *differ, Span a, Span b, LineVariation variation)
{
    return is_unsteady(differ->a, a) != is_unsteady(differ->b, b) && differ->a->runs > 1 && differ->b->runs > 1 &&
           (variation != LINE_VARIES_IN_TEXT || !(differ->result->is_ragged || line_has_time(a) || line_has_time(b)));
}

static bool note_if_unlike(Differ *differ, guint index, Span a, Span b)
{
    if (!differ->result->is_binary && lines_have_same_text(a, b))
        return compare_numbers(differ, index, a, b, true);
    if (!spans_equal(a, b))
        note_unlike_lines(differ, index, a, b);
    return !spans_equal(a, b);
}

/* The unsteady side's first run may have had the steady answer. */
static void note_one_side_varies(Differ *differ, guint index, Span a, Span b)
{
    OutputDifference *result = differ->result;
    if (!result->differs) {
        result->a_alone_varies = is_unsteady(differ->a, a);
        result->b_alone_varies = !result->a_alone_varies;
    }
    if (!note_if_unlike(differ, index, a, b) &&
        !note_if_unlike(differ, index, output_history_variant(differ->a, a), output_history_variant(differ->b, b)))
        note_unlike_lines(differ, index, a, b);
}

static void compare_lines(Differ *differ, guint a_index, guint b_index)
{
    OutputDifference *result = differ->result;
    Span a = output_capture_line(differ->a->first, a_index), b = output_capture_line(differ->b->first, b_index);
    LineVariation variation =
        MAX(output_history_line_variation(differ->a, a), output_history_line_variation(differ->b, b));
    if (varies_on_one_side(differ, a, b, variation)) {
        note_one_side_varies(differ, a_index, a, b);
        return;
    }
    result->only_times_vary &= variation <= LINE_VARIES_IN_TIMES;
    if (differ->a->first->has_gap && a_index == differ->a->first->gap_line && variation != LINE_STEADY) {
        result->gap_varies = true;
        return;
    }
    result->varying_lines += variation != LINE_STEADY;
    if (spans_equal(a, b) || (result->is_binary && variation != LINE_STEADY))
        return;
    bool has_numbers = !result->is_binary && variation != LINE_VARIES_IN_TEXT && lines_have_same_text(a, b);
    if (has_numbers && compare_numbers(differ, a_index, a, b, false))
        return;
    if (variation == LINE_VARIES_IN_TEXT || (has_numbers && variation != LINE_STEADY))
        note_left_out(differ, a_index, a, b);
    else
        note_unlike_lines(differ, a_index, a, b);
}

/* Moves `index` to the next line that is in every run of both sides. The span is null if there is none. */
static Span next_firm_line(const Differ *differ, const OutputCapture *capture, guint *index)
{
    for (; *index < capture->line_ends->len; ++*index) {
        Span line = output_capture_line(capture, *index);
        if (!output_history_is_loose(differ->a, line) && !output_history_is_loose(differ->b, line))
            return line;
    }
    return (Span){0};
}

/* Whether this side has more lines left with the text of `line` than the other side has. */
static bool is_surplus(GHashTable *own_left, GHashTable *other_left, Span line)
{
    gpointer text = NUMBER_KEY(line_text_hash(line));
    return number_table_get(own_left, text) > number_table_get(other_left, text);
}

static void count_off(GHashTable *left, Span line)
{
    number_table_add(left, NUMBER_KEY(line_text_hash(line)), -1);
}

static void compare_firm_lines(Differ *differ, guint start)
{
    g_autoptr(GHashTable) a_left = output_count_texts(differ->a->first), b_left = output_count_texts(differ->b->first);
    for (guint i = start, j = start;;) {
        Span a = next_firm_line(differ, differ->a->first, &i), b = next_firm_line(differ, differ->b->first, &j);
        if (!a.start && !b.start)
            return;
        bool takes_a = a.start, takes_b = b.start;
        if (takes_a && takes_b && !lines_have_same_text(a, b)) {
            takes_a = is_surplus(a_left, b_left, a) || !is_surplus(b_left, a_left, b);
            takes_b = is_surplus(b_left, a_left, b) || !is_surplus(a_left, b_left, a);
        }
        if (takes_a && takes_b)
            compare_lines(differ, i, j);
        else
            note_unlike_lines(differ, a.start ? i : j, a, b);
        if (takes_a)
            count_off(a_left, output_capture_line(differ->a->first, i++));
        if (takes_b)
            count_off(b_left, output_capture_line(differ->b->first, j++));
    }
}

static bool alone_is_empty(const OutputHistory *history, const OutputHistory *other)
{
    return history->first->bytes == 0 && !history->is_ragged && other->fewest_lines > 0;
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
                                 .is_binary = is_binary(a->first) || is_binary(b->first),
                                 .has_gap = a->first->has_gap || b->first->has_gap,
                                 .is_ragged = a->is_ragged || b->is_ragged,
                                 .only_numbers_differ = true,
                                 .only_times_vary = true};
    Differ differ = {.a = a, .b = b, .result = result};
    guint a_lines = a->first->line_ends->len, b_lines = b->first->line_ends->len, shared = MIN(a_lines, b_lines);
    if (!result->is_ragged || alone_is_empty(a, b) || alone_is_empty(b, a)) {
        for (guint i = 0; i < shared; i++)
            compare_lines(&differ, i, i);
        if (a_lines != b_lines)
            note_extra_lines(&differ, shared);
    } else {
        guint head = 0, most = MIN(MIN(a->steady_head, b->steady_head), shared);
        for (; head < most &&
               lines_have_same_text(output_capture_line(a->first, head), output_capture_line(b->first, head));
             head++)
            compare_lines(&differ, head, head);
        compare_firm_lines(&differ, head);
    }
    result->only_times_vary &= result->varying_lines > 0 && !result->is_ragged;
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
    g_free(difference->a_left_out);
    g_free(difference->b_left_out);
    g_free(difference->a_number);
    g_free(difference->b_number);
    g_free(difference);
}
