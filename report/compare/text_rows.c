#include <math.h>

#include "base/text/text_table.h"
#include "report/compare/text.h"

enum { MOST_ROWS = 12, MOST_FLAG_CHANGES = 3, WIDEST_NAME_COLUMN = 28 };

/* Where nothing can be tested, a change of less than this share of the whole is not worth a line. */
static const double LEAST_SHOWN_CHANGE = 0.005;

static bool is_shown(const Comparison *comparison, const Match *match)
{
    if (!match->is_tested)
        return false;
    /* A kernel's launches and registers are exact, so their change is worth seeing whatever its time did. */
    if (match->kind == ROW_GPU && match->reasons->len > 0)
        return true;
    return comparison->has_verdict ? match->is_significant
                                   : fabs(match->estimate.change) >= LEAST_SHOWN_CHANGE * comparison->row_sum;
}

/* The rows that are not shown are summed into `rest`, unless that is NULL. */
static GPtrArray *shown_rows(const Comparison *comparison, Match *rest)
{
    GPtrArray *shown = g_ptr_array_new();
    ARRAY_FOR_EACH (Match, match, comparison->matches)
        if (shown->len < MOST_ROWS && is_shown(comparison, match)) {
            g_ptr_array_add(shown, match);
        } else if (rest) {
            rest->a.mean += match->a.mean;
            rest->b.mean += match->b.mean;
            rest->is_significant |= match->is_significant;
        }
    return shown;
}

static Figure row_figure(const Comparison *comparison, double mean)
{
    return mean_figure(&comparison->a->metric, mean, decimals_for(comparison->row_sum / 2));
}

static void add_row(TextTable *table, const Comparison *comparison, const Match *match, const char *name,
                    bool is_marked)
{
    double change = match->b.mean - match->a.mean;
    text_table_add(
        table, "%s\t%s\t%c%s\t%s\t%s", row_figure(comparison, match->a.mean).text,
        row_figure(comparison, match->b.mean).text, change < 0 ? '-' : '+', row_figure(comparison, fabs(change)).text,
        match->is_tested && comparison->has_verdict ? row_figure(comparison, match->estimate.margin).text : "",
        is_marked ? "*" : "");
    text_table_name(table, name, "");
}

static void write_name(const void *data, int used, const char *name, const char *suffix)
{
    const Screen *screen = data;
    g_autofree char *cut = short_names_fit(screen->comparison->short_names, name,
                                           screen->width - used + (screen->comparison->has_verdict ? -1 : 1));
    fprintf(screen->out, "%s%s\n", cut, suffix);
}

static void write_no_change(const Screen *screen)
{
    const Comparison *comparison = screen->comparison;
    const Match *largest = NULL;
    ARRAY_FOR_EACH (const Match, match, comparison->matches)
        if (match->is_tested && (!largest || match_larger_mean(match) > match_larger_mean(largest)))
            largest = match;
    const Metric *metric = &comparison->a->metric;
    g_autofree char *name = largest ? short_names_fit(comparison->short_names, largest->name, screen->width / 2) : NULL;
    if (comparison->has_few_samples && !largest && !side_is_of_time(comparison->a))
        screen_paragraph(screen, "Where: ", "too few samples of %s to say.", metric->name);
    else if (comparison->has_few_samples && !largest)
        screen_paragraph(screen, "Where: ",
                         "too few samples to say, since the runs use so little CPU time. Give them more work, or "
                         "raise the rate with -F.");
    else if (!largest)
        screen_paragraph(screen, "Where: ", "no function has as much as %g%% of the %s.", 100 * LEAST_TESTED_SHARE,
                         metric_noun(metric));
    else if (!comparison->has_verdict)
        screen_paragraph(screen, "Where: ", "no function changed by much.");
    else
        screen_paragraph(screen, "Where: ",
                         "no function changed by more than the noise. The largest, %s, went from %s to %s %s, with "
                         "a margin of %s%s.",
                         name, row_figure(comparison, largest->a.mean).text,
                         row_figure(comparison, largest->b.mean).text, metric_suffix(metric),
                         row_figure(comparison, largest->estimate.margin).text, metric_is_duration(metric) ? " s" : "");
}

void write_changed_rows(const Screen *screen)
{
    const Comparison *comparison = screen->comparison;
    Match rest = {0};
    g_autoptr(GPtrArray) shown = shown_rows(comparison, &rest);
    unsigned folded = comparison->matches->len - shown->len;
    fputc('\n', screen->out);
    if (shown->len == 0) {
        write_no_change(screen);
        return;
    }

    const char *unit = unit_after_head(&comparison->a->metric);
    fprintf(screen->out, "Where: self %s, largest change first%s.\n", metric_noun(&comparison->a->metric),
            comparison->has_verdict ? "; * is beyond the noise" : "");
    g_autoptr(TextTable) table = text_table_create("       %9s %9s %8s %7s %1s %s");
    text_table_head(table, "A%s\t%s%s\tchange\t%s\t \tname", unit, comparison->b_name, unit,
                    comparison->has_verdict ? "+/-" : "");
    ARRAY_FOR_EACH (const Match, match, shown)
        add_row(table, comparison, match, match->name, match->is_significant);
    Figure others = figure_printf("(%u more%s)", folded,
                                  comparison->has_verdict && !rest.is_significant ? ", small or within the noise" : "");
    if (folded)
        add_row(table, comparison, &rest, others.text, false);
    text_table_flush(table, write_name, screen, screen->out);
}

static void write_reason(const Screen *screen, int column, const char *subject, const char *text)
{
    g_autofree char *cut = short_names_fit(screen->comparison->short_names, subject, screen->width - 2);
    int length = g_utf8_strlen(cut, -1);
    if (length > column)
        fprintf(screen->out, "  %s\n", cut);
    g_autofree char *lead =
        g_strdup_printf("  %s%*s  ", length > column ? "" : cut, length > column ? column : column - length, "");
    screen_paragraph(screen, lead, "%s", text);
}

static void write_flags(const Screen *screen, int column)
{
    const FlagChanges *flags = &screen->comparison->flags;
    const char *subject = "flags", *b = screen->comparison->b_name;
    for (guint i = 0; i < MIN(flags->changes->len, MOST_FLAG_CHANGES); i++, subject = "") {
        const FlagChange *change = flags->changes->pdata[i];
        g_autoptr(GString) text = g_string_new(NULL);
        if (flags->changes->len > 1)
            g_string_append_printf(text, "%s: ", change->file);
        if (*change->a && *change->b)
            g_string_append_printf(text, "%s -> %s", change->a, change->b);
        else
            g_string_append_printf(text, "%s %s %s", b, *change->b ? "adds" : "drops",
                                   *change->b ? change->b : change->a);
        write_reason(screen, column, subject, text->str);
    }
    if (flags->remark)
        write_reason(screen, column, subject, flags->remark);
}

void write_reasons(const Screen *screen)
{
    g_autoptr(GPtrArray) shown = shown_rows(screen->comparison, NULL);
    int column = strlen("flags");
    bool has_reasons = screen->comparison->flags.remark || screen->comparison->flags.changes->len;
    ARRAY_FOR_EACH (const Match, match, shown) {
        int length = g_utf8_strlen(match->name, -1);
        has_reasons |= match->reasons->len > 0;
        if (match->reasons->len > 0 && length <= WIDEST_NAME_COLUMN)
            column = MAX(column, length);
    }
    if (has_reasons)
        fputs("\nWhy:\n", screen->out);
    write_flags(screen, column);
    ARRAY_FOR_EACH (const Match, match, shown)
        for (guint j = 0; j < match->reasons->len; j++)
            write_reason(screen, column, j ? "" : match->name, match->reasons->pdata[j]);
}
