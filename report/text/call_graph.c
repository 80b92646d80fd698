#include <inttypes.h>

#include "report/text/graph_entries.h"
#include "report/text/parts.h"
#include "report/views/cycles.h"

enum { BRIEF_CALLERS = 3, BRIEF_CALLEES = 4, CALLED_WIDTH = 8, ARC_INDENT = 4 };

#define RULE "-----------------------------------------------\n"

typedef struct {
    const Page *page;
    Cycles cycles;
    bool *has_entry;   /* By index. */
    GHashTable *sites; /* By line: the indexes of an arc's ends -> its LineCalls. Otherwise NULL. */
    bool has_gpu;
    int called_width; /* 0 to leave the column out. */
} Table;

typedef struct {
    uint64_t self_ns, total_ns, gpu_ns;
    Figure called;
    bool lacks_times;
} Figures;

/* As n, n+r or n/m. */
static Figure figure_calls(uint64_t calls, char sign, uint64_t other)
{
    Figure figure = figure_count(calls);
    if (other && (calls || sign == '+'))
        snprintf(figure.text, sizeof figure.text, "%" PRIu64 "%c%" PRIu64, calls, sign, other);
    return figure;
}

static Figures function_figures(const Function *function)
{
    uint64_t recursive = function->recursive_calls;
    return (Figures){function->cost->self, function->cost->total, function->cost->gpu,
                     figure_calls(function->calls - recursive, '+', recursive), false};
}

static Figures cycle_figures(const Cycle *cycle)
{
    return (Figures){cycle->cost.self, cycle->cost.total, cycle->cost.gpu,
                     figure_calls(cycle->outer_calls, '+', cycle->inner_calls), false};
}

/* As in gprof, a cycle is called as a whole, and time is not shared out within it. */
static Figures arc_figures(const Table *table, const Arc *arc)
{
    const Function *callee = arc->callee;
    const Cycle *cycle = table->cycles.of_function[callee->index];
    bool is_inner = arc->caller == callee || (cycle && cycle == table->cycles.of_function[arc->caller->index]);
    uint64_t all = cycle && cycle->outer_calls ? cycle->outer_calls : callee->calls - callee->recursive_calls;
    return (Figures){arc->cost->self, arc->cost->total, arc->cost->gpu,
                     figure_calls(arc->calls, '/', is_inner ? 0 : all),
                     is_inner && table->page->analysis->summary.from_gmon};
}

/* These return the columns that they wrote. */

static int write_margin(const Table *table, const char *index, const Figures *figures)
{
    if (!index)
        return fprintf(table->page->out, "%13s", "");
    return fprintf(table->page->out, "%-7s%6.1f", index, percent(figures->total_ns, table->page->analysis->total));
}

static int write_figures(const Table *table, const char *index, const Figures *figures)
{
    const Page *page = table->page;
    int used = write_margin(table, index, figures);
    used += fprintf(page->out, " %7s %9s", figures->lacks_times ? "" : figure_seconds(page, figures->self_ns).text,
                    figures->lacks_times ? "" : figure_seconds(page, figures->total_ns - figures->self_ns).text);
    if (table->has_gpu)
        used += fprintf(page->out, " %7s", figure_seconds(page, figures->gpu_ns).text);
    if (table->called_width)
        used += fprintf(page->out, " %*s", table->called_width, figures->called.text);
    return used + fprintf(page->out, "  %*s", index ? 0 : ARC_INDENT, "");
}

/* `site` may be NULL. As in gprof, the index of a function whose entry was left out is in parentheses. */
static void end_line(const Table *table, int used, const Function *function, const Line *site)
{
    const Cycle *cycle = table->cycles.of_function[function->index];
    g_autoptr(GString) suffix = g_string_new(NULL);
    g_autofree char *name = site ? line_name(site) : NULL;
    if (cycle)
        g_string_printf(suffix, " <cycle %u>", cycle->number);
    g_string_append_printf(suffix, table->has_entry[function->index] || table->page->brief ? " [%u]" : " (%u)",
                           function->index);
    page_end_line(table->page, used, name ? name : function->name, suffix->str);
}

static void write_arc(const Table *table, const Arc *arc, bool is_caller)
{
    const GPtrArray *sites = is_caller && table->sites
                                 ? g_hash_table_lookup(table->sites, PAIR_KEY(arc->caller->index, arc->callee->index))
                                 : NULL;
    Figures figures = arc_figures(table, arc);
    /* Calls are not counted by line, so they stay on a row for the whole arc. */
    if (!sites || arc->calls)
        end_line(table, write_figures(table, NULL, &figures), is_caller ? arc->caller : arc->callee, NULL);
    for (guint i = 0; sites && i < sites->len; i++) {
        const LineCall *call = sites->pdata[i];
        figures = (Figures){call->cost->self, call->cost->total, call->cost->gpu, {""}, false};
        int used = write_figures(table, NULL, &figures) + fprintf(table->page->out, "%s", arc->calls ? "  " : "");
        end_line(table, used, arc->caller, call->from);
    }
}

/* The short report has the longest arcs, and as many again of those to the GPU. */
static void write_arcs(const Table *table, const GPtrArray *arcs, bool are_callers)
{
    unsigned limit = are_callers ? BRIEF_CALLERS : BRIEF_CALLEES, gpu_arcs = 0, hidden = 0;
    for (guint i = 0; i < arcs->len; i++) {
        const Arc *arc = arcs->pdata[i];
        bool matters =
            (i < limit && percent(arc->cost->total, (are_callers ? arc->callee : arc->caller)->cost->total) >= 1) ||
            (!are_callers && arc->cost->gpu && ++gpu_arcs <= limit);
        if (matters || !table->page->brief)
            write_arc(table, arc, are_callers);
        else
            hidden++;
    }
    if (hidden) {
        int indent = 37 + (table->has_gpu ? 8 : 0) + (table->called_width ? table->called_width + 1 : 0);
        fprintf(table->page->out, "%*s(%u more)\n", indent, "", hidden);
    }
}

static void write_entry(const Table *table, const Function *function)
{
    g_autofree char *index = g_strdup_printf("[%u]", function->index);
    Figures figures = function_figures(function);
    write_arcs(table, function->callers, true);
    end_line(table, write_figures(table, index, &figures), function, NULL);
    write_arcs(table, function->callees, false);
}

static void write_cycle(const Table *table, const Cycle *cycle)
{
    g_autofree char *index = g_strdup_printf("[%u]", table->page->analysis->functions->len + cycle->number);
    Figures figures = cycle_figures(cycle);
    write_figures(table, index, &figures);
    fprintf(table->page->out, "<cycle %u as a whole> %s\n", cycle->number, index);
    for (guint i = 0; i < cycle->members->len; i++) {
        figures = function_figures(cycle->members->pdata[i]);
        end_line(table, write_figures(table, NULL, &figures), cycle->members->pdata[i], NULL);
    }
}

static bool has_entry(const Table *table, const Cycle *cycle)
{
    for (guint i = 0; i < cycle->members->len; i++)
        if (table->has_entry[((const Function *)cycle->members->pdata[i])->index])
            return !table->page->brief;
    return false;
}

static void widen_called(Table *table, Figure called)
{
    if (*called.text)
        table->called_width = MAX(MAX(table->called_width, CALLED_WIDTH), (int)strlen(called.text));
}

/* Whether there is anything to show. */
static bool measure(Table *table)
{
    const GPtrArray *functions = table->page->analysis->functions;
    bool has_arcs = false, has_entries = false;
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        has_arcs |= function->callees->len > 0;
        has_entries |= table->has_entry[function->index];
        table->has_gpu |= function->on_gpu;
        widen_called(table, figure_calls(function->calls, '/', function->calls));
    }
    for (guint i = 0; i < table->cycles.list->len; i++) {
        const Cycle *cycle = table->cycles.list->pdata[i];
        widen_called(table, figure_calls(cycle->outer_calls, '+', MAX(cycle->outer_calls, cycle->inner_calls)));
    }
    return has_entries && (has_arcs || table->page->choices->parts[PART_GRAPH].asked);
}

static int compare_sites(gconstpointer a, gconstpointer b)
{
    uint64_t left = (*(LineCall *const *)a)->cost->total, right = (*(LineCall *const *)b)->cost->total;
    return (left < right) - (left > right);
}

static GHashTable *index_sites(const Lines *times)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; i < times->rows->len; i++) {
        const Line *row = times->rows->pdata[i];
        if (row->calls && row->function->has_lines)
            g_ptr_array_extend(calls, row->calls, NULL, NULL);
    }
    g_ptr_array_sort(calls, compare_sites);
    GHashTable *sites = g_hash_table_new_full(number_key_hash, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < calls->len; i++) {
        LineCall *call = calls->pdata[i];
        gpointer key = PAIR_KEY(call->from->function->index, call->callee->index);
        if (!g_hash_table_contains(sites, key))
            g_hash_table_insert(sites, key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(sites, key), call);
    }
    return sites;
}

void write_call_graph(const Page *page)
{
    if (!text_choices_want(page->choices, PART_GRAPH))
        return;
    const Analysis *analysis = page->analysis;
    bool by_line = page->choices->by_line && !analysis->summary.from_gmon;
    g_auto(Cycles) cycles = cycles_find(analysis->functions);
    g_autofree bool *chosen = graph_entries_choose(page);
    g_autoptr(GHashTable) sites = by_line ? index_sites(analysis->lines) : NULL;
    Table table = {.page = page, .cycles = cycles, .has_entry = chosen, .sites = sites};
    if (!measure(&table))
        return;

    fprintf(page->out, "\nCall graph%s:\nindex  %% time    self  children%s%*s  name\n", page_estimate_mark(page),
            table.has_gpu ? "  on gpu" : "", table.called_width ? table.called_width + 1 : 0,
            table.called_width ? "called" : "");
    for (guint i = 0, written = 0; i < analysis->functions->len; i++) {
        if (!chosen[i + 1])
            continue;
        fputs(written++ ? RULE : "", page->out);
        write_entry(&table, analysis->functions->pdata[i]);
    }
    for (guint i = 0; i < cycles.list->len; i++) {
        if (!has_entry(&table, cycles.list->pdata[i]))
            continue;
        fputs(RULE, page->out);
        write_cycle(&table, cycles.list->pdata[i]);
    }
    write_explanation(page, PART_GRAPH);
}
