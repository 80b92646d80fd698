#include <inttypes.h>

#include "base/text/csv_cell.h"
#include "report/export/exports.h"
#include "report/views/metric_text.h"
#include "report/views/ratios.h"

enum { RATIO_DIGITS = 4 };

static void write_head(const char *kind, const Metric *metric, char ending, FILE *out)
{
    g_autofree char *head = g_strconcat(kind, metric->name, NULL);
    csv_text(head, ending, out);
}

static void write_value(const Metric *metric, uint64_t value, char ending, FILE *out)
{
    if (metric_is_duration(metric))
        fprintf(out, "%" PRIu64 ".%09" PRIu64 "%c", value / 1000000000, value % 1000000000, ending);
    else
        fprintf(out, "%" PRIu64 "%c", value, ending);
}

static void write_function(const Function *function, FILE *out)
{
    csv_text(function->name, ',', out);
    csv_text(function->on_gpu ? "gpu" : "host", ',', out);
    csv_text(function->module, ',', out);
    csv_text(function->file, ',', out);
}

static void write_groups(const GPtrArray *groups, const Metric *metric, FILE *out)
{
    fputs("group,name,side,module,file,", out);
    write_head("self_", metric, '\n', out);
    ARRAY_FOR_EACH (const Group, group, groups) {
        ARRAY_FOR_EACH (const GroupRow, row, group->rows) {
            csv_text(group->name, ',', out);
            write_function(row->function, out);
            write_value(metric, *row->self, '\n', out);
        }
    }
}

static void write_totals(const Analysis *analysis, const GArray *ratios, const Function *function, FILE *out)
{
    const Metric *metric = analysis->metrics->shown;
    write_function(function, out);
    write_value(metric, function->cost->self, ',', out);
    write_value(metric, function->cost->total, ',', out);
    if (analysis_shows_time(analysis))
        write_value(metric, function->cost->gpu, ',', out);
    fprintf(out, "%s%c", figure_count(function->calls).text, ratios->len ? ',' : '\n');
    for (guint i = 0; i < ratios->len; i++)
        csv_number(ratio_of_function(&g_array_index(ratios, Ratio, i), function), RATIO_DIGITS,
                   i + 1 < ratios->len ? ',' : '\n', out);
}

static void write_functions(const Analysis *analysis, FILE *out)
{
    g_autoptr(GArray) ratios = ratios_list(analysis->metrics);
    fputs("name,side,module,file,", out);
    write_head("self_", analysis->metrics->shown, ',', out);
    write_head("total_", analysis->metrics->shown, ',', out);
    fputs(analysis_shows_time(analysis) ? "gpu_seconds,calls" : "calls", out);
    ELEMENT_FOR_EACH (Ratio, ratio, ratios)
        fprintf(out, ",%s", ratio->key);
    fputc('\n', out);
    ARRAY_FOR_EACH (const Function, function, analysis->by_self)
        write_totals(analysis, ratios, function, out);
    ARRAY_FOR_EACH (const Function, function, analysis->functions)
        if (!function->cost->self && !function->calls)
            write_totals(analysis, ratios, function, out);
}

void write_csv(const Analysis *analysis, FILE *out)
{
    if (analysis->groups->grouping != GROUP_NONE)
        write_groups(analysis->groups->list, analysis->metrics->shown, out);
    else
        write_functions(analysis, out);
}
