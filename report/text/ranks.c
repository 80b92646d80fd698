#include "base/key_sort.h"
#include "report/text/text.h"

static void write_summary_spread(const Page *page, const char *label, Spread spread)
{
    fprintf(page->out, "%s %s to %s s (rank %u), mean %s s", label, figure_seconds(page, spread.min).text,
            figure_seconds(page, spread.max).text, spread.slowest,
            figure_seconds(page, ranks_mean(page->analysis->ranks, spread)).text);
}

void write_rank_summary(const Page *page)
{
    const Ranks *ranks = page->analysis->ranks;
    write_summary_spread(page, "  rank  wall", ranks->wall);
    write_summary_spread(page, "; CPU", ranks->cpu);
    if (ranks->hosts > 1)
        fprintf(page->out, "; %s hosts", figure_grouped_count(ranks->hosts).text);
    fputc('\n', page->out);
}

typedef struct {
    const Function *function;
    FunctionSpread spread;
} Row;

/* A job is as slow as its slowest rank. The sort is stable, so ties stay in the order of their totals. */
static uint64_t largest_self_first(const void *row, const void *unused G_GNUC_UNUSED)
{
    return ~((const Row *)row)->spread.self.max;
}

/* Four cells. The caller frees them. */
static char *spread_cells(const Page *page, Spread spread)
{
    if (!spread.max)
        return g_strdup("\t\t\t");
    return g_strdup_printf("%s\t%s\t%s\t%u", figure_value(page, spread.min).text,
                           figure_value(page, ranks_mean(page->analysis->ranks, spread)).text,
                           figure_value(page, spread.max).text, spread.slowest);
}

void write_rank_table(const Page *page)
{
    const Analysis *analysis = page->analysis;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    ARRAY_FOR_EACH (const Function, function, analysis->functions) {
        Row row = {function, ranks_spread(analysis->ranks, function, SHOWN_METRIC)};
        if (row.spread.total.max)
            g_array_append_val(rows, row);
    }
    key_sort(rows, largest_self_first, NULL);
    const char *most = analysis_shows_time(analysis) ? "slowest" : "top", *values = page->heads->values;
    g_autoptr(TextTable) table = text_table_create("%8s %8s %8s %8s %8s %8s %8s %8s  %s");
    text_table_head(table, "\n%c%s per rank%s:", g_ascii_toupper(*values), values + 1, page->metric_mark);
    text_table_head(table, "self\tself\tself\t%s\ttotal\ttotal\ttotal\t%s\t", most, most);
    text_table_head(table, "min\tmean\tmax\trank\tmin\tmean\tmax\trank\tname");
    ELEMENT_FOR_EACH (Row, row, rows) {
        g_autofree char *self = spread_cells(page, row->spread.self), *total = spread_cells(page, row->spread.total);
        text_table_add(table, "%s\t%s\t", self, total);
        text_table_name(table, row->function->name, "");
    }
    page_write_table(page, table);
}
