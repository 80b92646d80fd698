#include "report/compare/output_history.h"

#include <float.h>
#include <math.h>

#include "report/compare/output_numbers.h"
#include "report/display_text.h"

OutputHistory *output_history_create(const char *name)
{
    OutputHistory *history = g_new(OutputHistory, 1);
    *history = (OutputHistory){.name = display_text(name), .steady_head = G_MAXUINT, .steady_tail = G_MAXUINT};
    return history;
}

void output_history_destroy(OutputHistory *history)
{
    if (!history)
        return;
    output_capture_destroy(history->first);
    g_free(history->name);
    g_free(history->spreads);
    g_free(history);
}

/* A number's spread is at its first byte, and a line's variation at its last. Only the last line can lack the newline
 * that keeps the two apart, so its place is one further. */
static float *number_slot(const OutputHistory *history, Span number)
{
    return &history->spreads[number.start - history->first->text->str];
}

static float *line_slot(const OutputHistory *history, Span line)
{
    return &history->spreads[line.end - history->first->text->str - (line.end[-1] == '\n')];
}

static void add_line(OutputHistory *history, Span first, Span later)
{
    if (spans_equal(first, later))
        return;
    if (!history->spreads)
        history->spreads = g_new0(float, history->first->text->len + 1);
    bool same_text = lines_have_same_text(first, later);
    float *variation = line_slot(history, first);
    *variation = fmaxf(*variation, same_text ? LINE_VARIES_IN_NUMBERS : LINE_VARIES_IN_TEXT);
    for (NumberPair pair; same_text && lines_next_unlike_numbers(&first, &later, &pair);) {
        float *spread = number_slot(history, pair.a);
        *spread = fmaxf(*spread, fmaxf((float)pair.relative_difference, FLT_MIN));
    }
}

/* Takes lines from the start or the end for as long as they line up, and returns how many. */
static guint add_matching_lines(OutputHistory *history, const OutputCapture *later, guint most, bool from_end)
{
    for (guint i = 0; i < most; i++) {
        Span of_first = output_capture_line(history->first, from_end ? history->first->line_ends->len - 1 - i : i);
        Span of_later = output_capture_line(later, from_end ? later->line_ends->len - 1 - i : i);
        if (!lines_have_same_text(of_first, of_later))
            return i;
        add_line(history, of_first, of_later);
    }
    return most;
}

void output_history_add(OutputHistory *history, OutputCapture *capture)
{
    if (history->runs++ == 0) {
        history->first = capture;
        return;
    }
    guint lines = history->first->line_ends->len, shared = MIN(lines, capture->line_ends->len);
    if (lines == capture->line_ends->len) {
        for (guint i = 0; i < lines; i++)
            add_line(history, output_capture_line(history->first, i), output_capture_line(capture, i));
    } else {
        guint head = add_matching_lines(history, capture, shared, false);
        guint tail = add_matching_lines(history, capture, shared - head, true);
        history->is_ragged = true;
        history->steady_head = MIN(history->steady_head, head);
        history->steady_tail = MIN(history->steady_tail, tail);
    }
    output_capture_destroy(capture);
}

LineVariation output_history_line_variation(const OutputHistory *history, Span line)
{
    return history->spreads ? (LineVariation)*line_slot(history, line) : LINE_STEADY;
}

double output_history_number_spread(const OutputHistory *history, Span number)
{
    return history->spreads ? *number_slot(history, number) : 0;
}
