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

static uint64_t most_compute_first(const void *rank, const void *unused G_GNUC_UNUSED)
{
    return ~((const RankRun *)rank)->compute_ns;
}

static void add_balance_title(TextTable *table, const Ranks *ranks, const RankRun *most, const RankRun *least)
{
    enum { LEAST_ERRORS = 2 };
    if (ranks->excess_errors < LEAST_ERRORS) {
        text_table_head(table, "\nSeconds by rank; over the whole run, no imbalance beyond sampling error:");
        return;
    }
    double most_ns = (double)most->compute_ns;
    g_autoptr(GString) title = g_string_new(NULL);
    g_string_printf(title, "Seconds by rank; imbalance: rank %u computes %.2f times the mean", most->number,
                    most_ns * ranks->list->len / (double)ranks->compute.sum);
    if (least->compute_ns)
        g_string_append_printf(title, ", and %.1f times rank %u", most_ns / (double)least->compute_ns, least->number);
    text_table_head(table, "\n%s:", title->str);
}

/* One row for the mean of `count` ranks. */
static void add_balance_row(const Page *page, TextTable *table, const RankRun *ranks, guint count, bool has_mpi)
{
    uint64_t compute_ns = 0, wait_ns = 0, work_ns = 0, other_ns = 0;
    for (const RankRun *rank = ranks; rank < ranks + count; rank++) {
        compute_ns += rank->compute_ns;
        wait_ns += rank->mpi_wait_ns;
        work_ns += rank->mpi_work_ns;
        other_ns += rank_other_ns(rank);
    }
    bool is_whole = !filter_is_active(page->analysis->filter);
    text_table_add(table, "%s\t%s\t%s\t%s\t", figure_seconds(page, compute_ns / count).text,
                   has_mpi ? figure_seconds(page, wait_ns / count).text : "",
                   has_mpi ? figure_seconds(page, work_ns / count).text : "",
                   is_whole ? figure_seconds(page, other_ns / count).text : "");
    text_table_name(table, "",
                    count == 1 ? figure_printf("%u", ranks->number).text
                               : figure_printf("mean of %s more", figure_grouped_count(count).text).text);
}

void write_rank_balance(const Page *page)
{
    enum { MOST_ROWS = 8, ROWS_AT_EACH_END = 3 };
    const Ranks *ranks = page->analysis->ranks;
    if (!ranks->is_job || !ranks->compute.max)
        return;
    g_autoptr(GArray) sorted = g_array_copy(ranks->list);
    key_sort(sorted, most_compute_first, NULL);
    const RankRun *list = &g_array_index(sorted, RankRun, 0);
    guint count = sorted->len;
    bool has_mpi = false;
    ELEMENT_FOR_EACH (RankRun, rank, sorted)
        has_mpi |= rank->mpi_wait_ns || rank->mpi_work_ns;

    g_autoptr(TextTable) table = text_table_create("%9s  %s  %s  %s  %s");
    add_balance_title(table, ranks, list, list + count - 1);
    text_table_head(table, "compute\tMPI wait\tMPI work\tother\trank");
    for (guint i = 0, span; i < count; i += span) {
        span = count > MOST_ROWS && i == ROWS_AT_EACH_END ? count - 2 * ROWS_AT_EACH_END : 1;
        add_balance_row(page, table, list + i, span, has_mpi);
    }
    page_write_table(page, table);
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
