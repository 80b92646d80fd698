#include "report/text/parts.h"

/* The short report has the longest rows, and a few of the GPU's however short. */
enum { BRIEF_ROWS = 15, BRIEF_GPU_ROWS = 5, CALLS_WIDTH = 8 };
static const double BRIEF_LEAST_PERCENT = 0.5;

typedef struct {
    const Function *function;
    const Line *line; /* NULL for the whole function. */
    uint64_t self_ns, total_ns, calls;
} Row;

typedef struct {
    const Page *page;
    uint64_t whole_ns, cumulative_ns;
    int calls_width; /* 0 to leave the calls out. */
} Table;

static uint64_t calls_from_others(const Function *function)
{
    return function->calls - function->recursive_calls;
}

static void list_functions(const Page *page, GArray *rows)
{
    const GPtrArray *functions = page->analysis->by_self;
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        Row row = {function, NULL, function->cost->self, function->cost->total, calls_from_others(function)};
        if (part_shows(&page->choices->parts[PART_FLAT], function, NULL, 0))
            g_array_append_val(rows, row);
    }
}

static void list_lines(const Page *page, GArray *rows)
{
    const GPtrArray *lines = page->analysis->lines->rows;
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = lines->pdata[i];
        Row row = {line->function, line, line->cost->self, line->cost->total,
                   line->entries ? calls_from_others(line->function) : 0};
        if ((row.self_ns || row.calls) && part_shows(&page->choices->parts[PART_FLAT], line->function,
                                                     line->file ? line->file->path : NULL, line->line))
            g_array_append_val(rows, row);
    }
}

static Figure milliseconds_per_call(const Row *row)
{
    Figure figure = {""};
    double ms = row->calls ? row->function->cost->self / 1e6 / row->calls : 0;
    if (row->calls)
        snprintf(figure.text, sizeof figure.text, "%.*f", ms >= 0.1 || ms == 0 ? 2 : ms >= 0.001 ? 4 : 6, ms);
    return figure;
}

/* Returns the columns that it wrote. */
static int write_figures(const Table *table, const Row *row)
{
    const Page *page = table->page;
    /* Work that no clock saw has only a count. */
    if (table->calls_width && row->function && row->function->on_gpu && !row->total_ns)
        return fprintf(page->out, "%37s%*s%11s", "", table->calls_width, figure_count(row->calls).text, "");
    int used = fprintf(page->out, "%6.1f %11s %8s %8s", percent(row->self_ns, table->whole_ns),
                       figure_seconds(page, table->cumulative_ns).text, figure_seconds(page, row->self_ns).text,
                       row->function ? figure_seconds(page, row->total_ns).text : "");
    if (table->calls_width)
        used += fprintf(page->out, " %*s %8s", table->calls_width, figure_count(row->calls).text,
                        milliseconds_per_call(row).text);
    return used + fprintf(page->out, "  ");
}

static void write_rows(Table *table, const GArray *rows)
{
    Row hidden = {0};
    unsigned gpu_rows = 0, hidden_rows = 0;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        table->cumulative_ns += row->self_ns;
        gpu_rows += row->function->on_gpu;
        bool matters = (i < BRIEF_ROWS && percent(row->self_ns, table->whole_ns) >= BRIEF_LEAST_PERCENT) || i < 3 ||
                       (row->function->on_gpu && gpu_rows <= BRIEF_GPU_ROWS);
        if (table->page->brief && !matters) {
            hidden_rows++;
            hidden.self_ns += row->self_ns;
            continue;
        }
        g_autofree char *name = row->line ? line_name(row->line) : NULL;
        page_end_line(table->page, write_figures(table, row), name ? name : row->function->name, "");
    }
    if (hidden_rows) {
        write_figures(table, &hidden);
        fprintf(table->page->out, "(%s more)\n", figure_grouped_count(hidden_rows).text);
    }
}

void write_flat_profile(const Page *page)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    if (text_choices_want(page->choices, PART_FLAT))
        (page->choices->by_line ? list_lines : list_functions)(page, rows);
    if (rows->len == 0)
        return;

    Table table = {.page = page};
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        table.whole_ns += row->self_ns;
        if (row->calls)
            table.calls_width = MAX(MAX(table.calls_width, CALLS_WIDTH), (int)strlen(figure_count(row->calls).text));
    }
    int width = table.calls_width;
    fprintf(
        page->out,
        "\nFlat profile:\n     %%  cumulative     self    total%*s\n  time     seconds  seconds  seconds%*s  name\n",
        width ? width + 10 : 0, width ? "self" : "", width ? width + 10 : 0, width ? "calls  ms/call" : "");
    write_rows(&table, rows);
    if (table.whole_ns < page->analysis->total)
        fprintf(page->out, "%% time is of these rows alone, which have %.1f%% of the time.\n",
                percent(table.whole_ns, page->analysis->total));
    else
        write_sampling_error(page);
    write_explanation(page, PART_FLAT);
}

void write_sampling_error(const Page *page)
{
    if (page->analysis->metrics->shown->sampling_error > 0)
        fprintf(page->out, "Sampling error in %% time: at most %.1f points, with 95%% confidence.\n",
                MAX(100 * page->analysis->metrics->shown->sampling_error, 0.1));
}
