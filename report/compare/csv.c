#include <math.h>

#include "base/csv_cell.h"
#include "report/compare/writers.h"

typedef struct {
    const char *kind, *name;
    double a_seconds, b_seconds, ratio, low, high, margin_seconds;
    const char *verdict, *detail;
} CsvRow;

static void write_line(const Comparison *comparison, CsvRow line, FILE *out)
{
    const char *texts[] = {comparison->a->label, comparison->b->label, line.kind, line.name};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        csv_text(texts[i], ',', out);
    double numbers[] = {line.a_seconds, line.b_seconds, line.ratio, line.low, line.high, line.margin_seconds};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        csv_number(numbers[i], 9, ',', out);
    csv_text(line.verdict, ',', out);
    csv_text(line.detail, '\n', out);
}

static void write_remark(const Comparison *comparison, const char *kind, const char *name, const char *verdict,
                         const char *detail, FILE *out)
{
    write_line(comparison, (CsvRow){kind, name, NAN, NAN, NAN, NAN, NAN, NAN, verdict, detail}, out);
}

static void write_match(const Comparison *comparison, const Match *match, FILE *out)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (guint i = 0; i < match->reasons->len; i++)
        g_string_append_printf(reasons, "%s%s", i ? "; " : "", (const char *)match->reasons->pdata[i]);
    Verdict verdict = !match->is_significant       ? VERDICT_UNCLEAR
                      : match->estimate.change < 0 ? VERDICT_FASTER
                                                   : VERDICT_SLOWER;
    double a = match->a.mean_seconds, b = match->b.mean_seconds, margin = match->estimate.margin;
    write_line(comparison,
               (CsvRow){"function", match->name, a, b, a > 0 ? b / a : NAN, NAN, NAN, margin,
                        isnan(margin) ? NULL : verdict_name(verdict), reasons->str},
               out);
}

static void write_remarks(const Comparison *comparison, FILE *out)
{
    for (guint i = 0; i < comparison->flags.changes->len; i++) {
        const FlagChange *change = comparison->flags.changes->pdata[i];
        g_autofree char *detail = g_strdup_printf("A: %s; %s: %s", change->a, comparison->b_name, change->b);
        write_remark(comparison, "flags", change->file, NULL, detail, out);
    }
    if (comparison->endings_differ)
        write_remark(comparison, "output", "exit status", "differs", NULL, out);
    for (guint i = 0; i < comparison->outputs->len; i++) {
        const OutputDifference *output = comparison->outputs->pdata[i];
        g_autofree char *detail =
            g_strdup_printf("largest relative difference %.2g", output->largest_relative_difference);
        bool is_unclear = output_difference_is_partial(output) && !output->only_times_vary;
        write_remark(comparison, "output", output->name,
                     output->differs ? "differs"
                     : is_unclear    ? "unclear"
                                     : "same",
                     output->a_number ? detail : NULL, out);
    }
    for (guint i = 0; i < comparison->warnings->len; i++)
        write_remark(comparison, "warning", NULL, NULL, comparison->warnings->pdata[i], out);
}

void write_comparison_csv(const CompareReport *report, FILE *out)
{
    fputs("a,b,kind,name,a_seconds,b_seconds,ratio,low,high,margin_seconds,verdict,detail\n", out);
    for (guint i = 0; i < report->comparisons->len; i++) {
        const Comparison *comparison = report->comparisons->pdata[i];
        for (TimeKind kind = 0; kind < TIME_COUNT; kind++) {
            const TimeRatio *time = &comparison->times[kind];
            if (kind != TIME_GPU || time->a_seconds > 0 || time->b_seconds > 0)
                write_line(comparison,
                           (CsvRow){"total", time_name(kind), time->a_seconds, time->b_seconds, time->ratio, time->low,
                                    time->high, NAN, isnan(time->low) ? NULL : verdict_name(time->verdict), NULL},
                           out);
        }
        for (guint j = 0; j < comparison->matches->len; j++)
            write_match(comparison, comparison->matches->pdata[j], out);
        write_remarks(comparison, out);
    }
}
