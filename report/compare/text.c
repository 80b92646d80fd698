#include "report/compare/text.h"

#include <math.h>

#include "base/display_text.h"

void screen_paragraph(const Screen *screen, const char *lead, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    int indent = g_utf8_strlen(lead, -1), column = indent;
    fputs(lead, screen->out);
    for (char **word = words; *word; word++) {
        int length = g_utf8_strlen(*word, -1);
        if (word > words && column + 1 + length > screen->width)
            column = fprintf(screen->out, "\n%*s", indent, "") - 1;
        else if (word > words)
            column += fprintf(screen->out, " ");
        fputs(*word, screen->out);
        column += length;
    }
    fputc('\n', screen->out);
}

int seconds_decimals(double seconds)
{
    return CLAMP(2 - (int)floor(log10(fmax(seconds, 1e-9))), 2, 5);
}

static void write_side(const CompareReport *report, const char *name, const Side *side, FILE *out)
{
    g_autofree char *runs = g_strdup_printf(" (%u saved run%s)", side->runs, side->runs == 1 ? "" : "s");
    const char *suffix = side->is_live ? "" : runs;
    g_autofree char *label = display_text_cut(side->label, report->width - 3 - (long)strlen(suffix));
    fprintf(out, "%s  %s%s\n", name, label, suffix);
}

void write_sides(const CompareReport *report, FILE *out)
{
    static const char *const stops[] = {[STOP_COUNT] = "",
                                        [STOP_SETTLED] = ", until the result was settled",
                                        [STOP_RUN_LIMIT] = ", up to the limit of runs",
                                        [STOP_TIME_LIMIT] = ", up to the time limit (--max-time)",
                                        [STOP_INTERRUPTED] = ", until interrupted"};
    const Side *a = ((const Comparison *)report->comparisons->pdata[0])->a;
    unsigned live_sides = a->is_live, runs = a->runs;
    write_side(report, "A", a, out);
    for (guint i = 0; i < report->comparisons->len; i++) {
        const Comparison *comparison = report->comparisons->pdata[i];
        write_side(report, comparison->b_name, comparison->b, out);
        live_sides += comparison->b->is_live;
        runs = comparison->b->is_live ? comparison->b->runs : runs;
    }
    if (live_sides > 0)
        screen_paragraph(&(Screen){NULL, out, report->width}, "", "%u run%s%s after a warm-up%s%s.", runs,
                         runs == 1 ? "" : "s", live_sides > 1 ? " of each" : "",
                         live_sides > 1 ? ", in random order" : "", stops[report->stop]);
}

static char *percent_text(double share)
{
    return g_strdup_printf("%.*f%%", share < 0.001 ? 2 : share < 0.1 ? 1 : 0, 100 * share);
}

static void write_wall_verdict(const Screen *screen)
{
    const char *b = screen->comparison->b_name;
    const TimeRatio *wall = &screen->comparison->times[TIME_WALL];
    g_autofree char *change = percent_text(fabs(wall->ratio - 1)), *smallest = percent_text(wall->smallest_change);
    if (!screen->comparison->has_verdict && screen->comparison->is_paired)
        screen_paragraph(screen, "", "No verdict: one run a side cannot show the noise. For a verdict, leave out -r.");
    else if (!screen->comparison->has_verdict)
        screen_paragraph(screen, "",
                         "No verdict: one run on a side cannot show the noise. For a verdict, give the commands, as "
                         "in gpprof compare './old ARGS' './new ARGS', or a folder of saved runs for each side.");
    else if (isnan(wall->ratio))
        screen_paragraph(screen, "", "Unclear: a run has no wall time.");
    else if (wall->verdict == VERDICT_FASTER)
        screen_paragraph(screen, "", "%s is faster: it takes %s less time than A, a speed-up of %.*fx.", b, change,
                         wall->ratio > 0.98 ? 3 : 2, 1 / wall->ratio);
    else if (wall->verdict == VERDICT_SLOWER && wall->ratio < 2)
        screen_paragraph(screen, "", "%s is slower: it takes %s more time than A.", b, change);
    else if (wall->verdict == VERDICT_SLOWER)
        screen_paragraph(screen, "", "%s is slower: it takes %.2f times as long as A.", b, wall->ratio);
    else if (wall->smallest_change < 1)
        screen_paragraph(
            screen, "",
            "Unclear: %s's wall time is within the noise of A's. The smallest change that these runs could have shown "
            "is %s.",
            b, smallest);
    else
        screen_paragraph(screen, "",
                         "Unclear: the runs are too few or too noisy. The smallest change that they could have shown "
                         "is a factor of %.3g.",
                         1 + wall->smallest_change);
}

/* A busy machine disturbs CPU and GPU times far less than it does wall time. */
static void write_clearer_times(const Screen *screen)
{
    const TimeRatio *times = screen->comparison->times;
    g_autoptr(GString) changes = g_string_new(NULL);
    for (TimeKind kind = TIME_CPU; kind < TIME_COUNT; kind++) {
        g_autofree char *change = percent_text(fabs(times[kind].ratio - 1));
        if (times[kind].verdict != VERDICT_UNCLEAR)
            g_string_append_printf(changes, "%s%s %s %s time", changes->len ? " and " : "", change,
                                   times[kind].verdict == VERDICT_FASTER ? "less" : "more",
                                   kind == TIME_CPU ? "CPU" : "GPU");
    }
    if (times[TIME_WALL].verdict == VERDICT_UNCLEAR && changes->len > 0)
        screen_paragraph(screen, "", "But %s does take %s.", screen->comparison->b_name, changes->str);
}

void write_verdict(const Screen *screen)
{
    write_wall_verdict(screen);
    write_clearer_times(screen);
}

static void write_time(const char *name, const TimeRatio *time, FILE *out)
{
    int decimals = seconds_decimals(fmin(time->a_seconds, time->b_seconds) > 0 ? fmin(time->a_seconds, time->b_seconds)
                                                                               : time->a_seconds + time->b_seconds);
    fprintf(out, "  %-4s %9.*f %9.*f", name, decimals, time->a_seconds, decimals, time->b_seconds);
    if (!isnan(time->ratio))
        fprintf(out, " %8.3f", time->ratio);
    if (!isnan(time->low)) {
        g_autofree char *interval =
            g_strdup_printf(time->high < 1000 ? "%.3f to %.3f" : "%.3f to %.2g", time->low, time->high);
        fprintf(out, "   %-16s %s", interval, verdict_name(time->verdict));
    }
    fputc('\n', out);
}

static void write_time_heading(const char *b, bool has_interval, FILE *out)
{
    fprintf(out, "       %9s %5s (s) %6s/A%s\n", "A (s)", b, b, has_interval ? "   95% interval" : "");
}

static void write_sweep(const CompareReport *report, FILE *out)
{
    bool has_interval = false;
    for (guint i = 0; i < report->comparisons->len; i++)
        has_interval |= ((const Comparison *)report->comparisons->pdata[i])->has_verdict;
    fputs("\nWall time of each side X:\n", out);
    write_time_heading("X", has_interval, out);
    for (guint i = 0; i < report->comparisons->len; i++) {
        const Comparison *comparison = report->comparisons->pdata[i];
        write_time(comparison->b_name, &comparison->times[TIME_WALL], out);
    }
}

static void write_comparison(const Screen *screen)
{
    const Comparison *comparison = screen->comparison;
    fputc('\n', screen->out);
    write_verdict(screen);
    write_time_heading(comparison->b_name, comparison->has_verdict, screen->out);
    for (TimeKind kind = 0; kind < TIME_COUNT; kind++) {
        const TimeRatio *time = &comparison->times[kind];
        if (kind != TIME_GPU || time->a_seconds > 0 || time->b_seconds > 0)
            write_time(time_name(kind), time, screen->out);
    }
    write_changed_rows(screen);
    write_reasons(screen);
    write_answers(screen);
    fputs(comparison->warnings->len ? "\n" : "", screen->out);
    for (guint i = 0; i < comparison->warnings->len; i++)
        screen_paragraph(screen, "Warning: ", "%s", (const char *)comparison->warnings->pdata[i]);
}

void write_comparison_text(const CompareReport *report, FILE *out)
{
    bool is_sweep = report->comparisons->len > 1;
    write_sides(report, out);
    if (is_sweep)
        write_sweep(report, out);
    for (guint i = 0; i < report->comparisons->len; i++) {
        const Comparison *comparison = report->comparisons->pdata[i];
        g_autofree char *label = display_text_cut(comparison->b->label, report->width - 24);
        if (is_sweep)
            fprintf(out, "\n=== %s against A: %s ===\n", comparison->b_name, label);
        write_comparison(&(Screen){comparison, out, report->width});
    }
}
