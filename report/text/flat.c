#include <math.h>

#include "report/text/parts.h"
#include "report/views/ratios.h"

/* The short report has the costliest rows, and a few GPU rows however small. */
enum { BRIEF_ROWS = 15, BRIEF_GPU_ROWS = 5, CALLS_COLUMN = 4, RATIO_WIDTH = 6 };
static const double BRIEF_LEAST_PERCENT = 0.5;

typedef struct {
    const Function *function;
    const Line *line; /* NULL for the whole function. */
    uint64_t self, total, calls;
} Row;

typedef struct {
    const Page *page;
    uint64_t whole, cumulative;
    TextTable *table;
    GArray *ratios;
} FlatProfile;

static uint64_t calls_from_others(const Function *function)
{
    return function->calls - function->recursive_calls;
}

static void list_functions(const Page *page, GArray *rows)
{
    ARRAY_FOR_EACH (const Function, function, page->analysis->by_self) {
        Row row = {function, NULL, function->cost->self, function->cost->total, calls_from_others(function)};
        if (part_shows(&page->choices->parts[PART_FLAT], function, NULL, 0))
            g_array_append_val(rows, row);
    }
}

static void list_lines(const Page *page, GArray *rows)
{
    ARRAY_FOR_EACH (const Line, line, page->analysis->lines->rows) {
        Row row = {line->function, line, line->cost->self, line->cost->total,
                   line->entries ? calls_from_others(line->function) : 0};
        if ((row.self || row.calls) && part_shows(&page->choices->parts[PART_FLAT], line->function,
                                                  line->file ? line->file->path : NULL, line->line))
            g_array_append_val(rows, row);
    }
}

/* The row's ratios, which share one column, or their heads if `row` is NULL. */
static Figure figure_ratios(const FlatProfile *flat, const Row *row)
{
    Figure figure = {""};
    ELEMENT_FOR_EACH (Ratio, ratio, flat->ratios) {
        double number = row ? ratio_of_function(ratio, row->function) : NAN;
        Figure cell = isnan(number) ? BLANK_FIGURE : figure_printf("%.2f", number);
        figure = figure_printf("%s%*s", figure.text, RATIO_WIDTH, row ? cell.text : ratio->head);
    }
    return figure;
}

static void add_row(const FlatProfile *flat, const Row *row)
{
    const Page *page = flat->page;
    const Function *function = row->function;
    g_autofree char *line = row->line ? line_name(row->line) : g_strdup("");
    /* GPU work that was not timed has only its count of calls. */
    if (row->calls && function->on_gpu && !row->total)
        text_table_add(flat->table, "\t\t\t\t%s\t\t\t%s", figure_count(row->calls).text, line);
    else
        text_table_add(flat->table, "%.1f\t%s\t%s\t%s\t%s\t%s\t%s\t%s", percent(row->self, flat->whole),
                       figure_value(page, flat->cumulative).text, figure_value(page, row->self).text,
                       figure_value(page, row->total).text, figure_count(row->calls).text,
                       metric_per_call(page->metric, function->cost->self, row->calls).text,
                       figure_ratios(flat, row).text, line);
    if (!row->line)
        text_table_name(flat->table, function->name, "");
}

static void add_rows(FlatProfile *flat, const GArray *rows)
{
    const Page *page = flat->page;
    uint64_t hidden = 0, hidden_rows = 0, gpu_rows = 0;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        flat->cumulative += row->self;
        gpu_rows += row->function->on_gpu;
        if (!page->brief || (i < BRIEF_ROWS && percent(row->self, flat->whole) >= BRIEF_LEAST_PERCENT) || i < 3 ||
            (row->function->on_gpu && gpu_rows <= BRIEF_GPU_ROWS)) {
            add_row(flat, row);
            continue;
        }
        hidden_rows++;
        hidden += row->self;
    }
    if (hidden_rows)
        text_table_add(flat->table, "%.1f\t%s\t%s\t\t\t\t\t(%s more)", percent(hidden, flat->whole),
                       figure_value(page, flat->cumulative).text, figure_value(page, hidden).text,
                       figure_grouped_count(hidden_rows).text);
}

void write_flat_profile(const Page *page)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    if (text_choices_want(page->choices, PART_FLAT))
        (page->choices->by_line ? list_lines : list_functions)(page, rows);
    if (rows->len == 0)
        return;

    g_autoptr(TextTable) table = text_table_create("%6s %11s %8s %8s %8s %8s %s  %s");
    g_autoptr(GArray) ratios = ratios_list(page->analysis->metrics);
    FlatProfile flat = {.page = page, .table = table, .ratios = ratios};
    uint64_t calls = 0;
    ELEMENT_FOR_EACH (Row, row, rows) {
        flat.whole += row->self;
        calls = MAX(calls, row->calls);
    }
    /* Lines have the shown metric alone. */
    if (page->choices->by_line)
        g_array_set_size(ratios, 0);
    const MetricHeads *heads = page->heads;
    text_table_head(table, "\nFlat profile%s:%s", page->metric_mark,
                    page->analysis->library_calls->has_own_code ? " libraries count as their callers (--own-code)"
                                                                : "");
    text_table_head(table, "%%\tcumulative\tself\ttotal\t\tself\tself\t");
    text_table_head(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\tname", heads->share, heads->values, heads->values,
                    heads->values, calls ? "calls" : "", calls ? heads->per_call : "", figure_ratios(&flat, NULL).text);
    text_table_widen(table, CALLS_COLUMN, strlen(figure_count(calls).text));
    add_rows(&flat, rows);
    page_write_table(page, table);
    if (flat.whole < page->analysis->total)
        fprintf(page->out, "%% %s is of these rows alone, which have %.1f%% of the %s.\n", heads->share,
                percent(flat.whole, page->analysis->total), metric_noun(page->metric));
    else
        write_sampling_error(page);
    write_explanation(page, PART_FLAT);
}

void write_sampling_error(const Page *page)
{
    if (page->metric->sampling_error > 0)
        fprintf(page->out, "Sampling error in %% %s: at most %.1f points, with 95%% confidence.\n", page->heads->share,
                MAX(100 * page->metric->sampling_error, 0.1));
}
