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

/* A job is as slow as its slowest rank. The sort is stable, so ties stay in the order of total time. */
static int compare_rows(gconstpointer a, gconstpointer b)
{
    uint64_t left = ((const Row *)a)->spread.self.max, right = ((const Row *)b)->spread.self.max;
    return (left < right) - (left > right);
}

static void write_spread(const Page *page, Spread spread)
{
    if (!spread.max) {
        fprintf(page->out, "%35s", "");
        return;
    }
    fprintf(page->out, "%8s %8s %8s %8u", figure_seconds(page, spread.min).text,
            figure_seconds(page, ranks_mean(page->analysis->ranks, spread)).text, figure_seconds(page, spread.max).text,
            spread.slowest);
}

void write_rank_table(const Page *page)
{
    const Analysis *analysis = page->analysis;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    for (guint i = 0; i < analysis->functions->len; i++) {
        Row row = {analysis->functions->pdata[i],
                   ranks_spread(analysis->ranks, analysis->functions->pdata[i], SHOWN_METRIC)};
        if (row.spread.total.max)
            g_array_append_val(rows, row);
    }
    if (rows->len == 0)
        return;
    g_array_sort(rows, compare_rows);
    fputs("\nSeconds per rank:\n"
          "    self     self     self  slowest    total    total    total  slowest\n"
          "     min     mean      max     rank      min     mean      max     rank  name\n",
          page->out);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        write_spread(page, row->spread.self);
        fputc(' ', page->out);
        write_spread(page, row->spread.total);
        fprintf(page->out, "  %s\n", row->function->name);
    }
}
