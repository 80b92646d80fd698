#include <inttypes.h>

#include "base/key_sort.h"
#include "report/text/parts.h"
#include "report/views/cycles.h"

enum { INDEX_COLUMN, SHARE_COLUMN, SELF_COLUMN, CHILDREN_COLUMN, GPU_COLUMN, CALLED_COLUMN };

#define RULE "-----------------------------------------------"
#define ARC_INDENT "    "

typedef struct {
    const Page *page;
    Cycles cycles;
    bool *has_entry;   /* By index. */
    GHashTable *sites; /* By line: the indexes of an arc's ends -> its LineCalls. Otherwise NULL. */
    TextTable *rows;
    uint64_t largest[GPU_COLUMN + 1]; /* By column. */
    bool has_gpu, has_calls;
} Graph;

typedef struct {
    Cost cost;
    Figure called;
    bool lacks_cost;
} Figures;

/* As n, n+r or n/m. */
static Figure figure_calls(uint64_t calls, char sign, uint64_t other)
{
    bool has_other = other && (calls || sign == '+');
    return has_other ? figure_printf("%" PRIu64 "%c%" PRIu64, calls, sign, other) : figure_count(calls);
}

static Figures function_figures(const Function *function)
{
    uint64_t recursive = function->recursive_calls;
    return (Figures){*function->cost, figure_calls(function->calls - recursive, '+', recursive), false};
}

/* As in gprof, a cycle is called as a whole, and cost is not shared out within it. */
static Figures arc_figures(const Graph *graph, const Arc *arc)
{
    const Function *callee = arc->callee;
    const Cycle *cycle = graph->cycles.of_function[callee->index];
    bool is_inner = arc->caller == callee || (cycle && cycle == graph->cycles.of_function[arc->caller->index]);
    uint64_t all = cycle && cycle->outer_calls ? cycle->outer_calls : callee->calls - callee->recursive_calls;
    return (Figures){*arc->cost, figure_calls(arc->calls, '/', is_inner ? 0 : all),
                     is_inner && graph->page->analysis->summary.from_gmon};
}

/* `index` is 0 for a caller or callee. `start` begins the last column. */
static void add_figures(const Graph *graph, unsigned index, Figures figures, const char *start)
{
    const Page *page = graph->page;
    Cost cost = figures.cost;
    Figure margin =
        index ? figure_printf("[%u]\t%.1f", index, percent(cost.total, page->analysis->total)) : (Figure){"\t"};
    text_table_add(graph->rows, "%s\t%s\t%s\t%s\t%s\t%s%s", margin.text,
                   (figures.lacks_cost ? BLANK_FIGURE : figure_value(page, cost.self)).text,
                   (figures.lacks_cost ? BLANK_FIGURE : figure_value(page, cost.total - cost.self)).text,
                   (graph->has_gpu ? figure_value(page, cost.gpu) : BLANK_FIGURE).text, figures.called.text,
                   index ? "" : ARC_INDENT, start);
}

/* As in gprof, the index of a function whose entry was left out is in parentheses. */
static void end_row(const Graph *graph, const char *name, const Function *function)
{
    const Cycle *cycle = graph->cycles.of_function[function->index];
    Figure mark = cycle ? figure_printf(" <cycle %u>", cycle->number) : BLANK_FIGURE;
    bool is_listed = graph->has_entry[function->index];
    text_table_name(graph->rows, name,
                    figure_printf(is_listed ? "%s [%u]" : "%s (%u)", mark.text, function->index).text);
}

static void add_function(const Graph *graph, unsigned index, Figures figures, const Function *function)
{
    add_figures(graph, index, figures, "");
    end_row(graph, function->name, function);
}

static void add_arc(const Graph *graph, const Arc *arc, bool is_caller)
{
    const GPtrArray *sites = is_caller && graph->sites
                                 ? g_hash_table_lookup(graph->sites, PAIR_KEY(arc->caller->index, arc->callee->index))
                                 : NULL;
    /* Calls are not counted by line, so they stay on a row for the whole arc. */
    if (!sites || arc->calls)
        add_function(graph, 0, arc_figures(graph, arc), is_caller ? arc->caller : arc->callee);
    for (guint i = 0; sites && i < sites->len; i++) {
        const LineCall *call = sites->pdata[i];
        g_autofree char *name = line_name(call->from), *indented = g_strconcat(arc->calls ? "  " : "", name, NULL);
        add_figures(graph, 0, (Figures){.cost = *call->cost}, indented);
        end_row(graph, "", arc->caller);
    }
}

static void add_entry(const Graph *graph, const Function *function)
{
    ARRAY_FOR_EACH (const Arc, arc, function->callers)
        add_arc(graph, arc, true);
    add_function(graph, function->index, function_figures(function), function);
    ARRAY_FOR_EACH (const Arc, arc, function->callees)
        add_arc(graph, arc, false);
}

static void add_cycle(const Graph *graph, const Cycle *cycle)
{
    unsigned index = graph->page->analysis->functions->len + cycle->number;
    Figure name = figure_printf("<cycle %u as a whole> [%u]", cycle->number, index);
    text_table_add(graph->rows, RULE);
    add_figures(graph, index, (Figures){cycle->cost, figure_calls(cycle->outer_calls, '+', cycle->inner_calls), false},
                name.text);
    ARRAY_FOR_EACH (const Function, member, cycle->members)
        add_function(graph, 0, function_figures(member), member);
}

static bool has_entry(const Graph *graph, const Cycle *cycle)
{
    ARRAY_FOR_EACH (const Function, function, cycle->members)
        if (graph->has_entry[function->index])
            return true;
    return false;
}

/* The table is written an entry at a time, so its columns must be wide enough from the start. */
static void make_room(Graph *graph, Cost cost, Figure called)
{
    graph->has_calls |= *called.text != 0;
    text_table_widen(graph->rows, CALLED_COLUMN, strlen(called.text));
    const uint64_t values[] = {[SELF_COLUMN] = cost.self, cost.total - cost.self, cost.gpu};
    for (guint column = SELF_COLUMN; column <= GPU_COLUMN; column++) {
        if (values[column] > graph->largest[column])
            text_table_widen(graph->rows, column, strlen(figure_value(graph->page, values[column]).text));
        graph->largest[column] = MAX(graph->largest[column], values[column]);
    }
}

/* Whether there is anything to show. */
static bool measure(Graph *graph)
{
    const GPtrArray *functions = graph->page->analysis->functions;
    bool has_arcs = false, has_entries = false;
    ARRAY_FOR_EACH (const Function, function, functions) {
        has_arcs |= function->callees->len > 0;
        has_entries |= graph->has_entry[function->index];
        graph->has_gpu |= function->on_gpu;
        make_room(graph, *function->cost, figure_calls(function->calls, '/', function->calls));
    }
    ARRAY_FOR_EACH (const Cycle, cycle, graph->cycles.list)
        make_room(graph, cycle->cost,
                  figure_calls(cycle->outer_calls, '+', MAX(cycle->outer_calls, cycle->inner_calls)));
    text_table_widen(graph->rows, INDEX_COLUMN,
                     strlen(figure_printf("[%u]", functions->len + graph->cycles.list->len).text));
    return has_entries && (has_arcs || graph->page->choices->parts[PART_GRAPH].asked);
}

static GHashTable *index_sites(const Lines *lines)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    ARRAY_FOR_EACH (const Line, row, lines->rows)
        if (row->calls && row->function->has_lines)
            g_ptr_array_extend(calls, row->calls, NULL, NULL);
    SORT_LARGEST_FIRST(calls, LineCall, cost[SHOWN_METRIC].total);
    GHashTable *sites = g_hash_table_new_full(number_key_hash, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    ARRAY_FOR_EACH (LineCall, call, calls) {
        gpointer key = PAIR_KEY(call->from->function->index, call->callee->index);
        if (!g_hash_table_contains(sites, key))
            g_hash_table_insert(sites, key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(sites, key), call);
    }
    return sites;
}

/* A flag for each index: the named functions and all that they call, as far as any function that is refused. */
static bool *choose_entries(const GPtrArray *functions, const PartChoice *part)
{
    bool *chosen = g_new0(bool, functions->len + 1);
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    ARRAY_FOR_EACH (Function, function, functions)
        if ((chosen[function->index] = part_shows(part, function, NULL, 0)))
            g_ptr_array_add(reached, function);
    for (guint i = 0; part->only && i < reached->len; i++) {
        const GPtrArray *arcs = ((const Function *)reached->pdata[i])->callees;
        ARRAY_FOR_EACH (const Arc, arc, arcs) {
            Function *callee = arc->callee;
            if (chosen[callee->index] || part_hides(part, callee, NULL, 0))
                continue;
            chosen[callee->index] = true;
            g_ptr_array_add(reached, callee);
        }
    }
    return chosen;
}

void write_call_graph(const Page *page)
{
    if (!text_choices_want(page->choices, PART_GRAPH))
        return;
    const Analysis *analysis = page->analysis;
    bool by_line = page->choices->by_line && !analysis->summary.from_gmon;
    g_auto(Cycles) cycles = cycles_find(analysis->functions);
    g_autofree bool *chosen = choose_entries(analysis->functions, &page->choices->parts[PART_GRAPH]);
    g_autoptr(GHashTable) sites = by_line ? index_sites(analysis->lines) : NULL;
    g_autoptr(TextTable) rows = text_table_create("%-7s%6s %7s %9s %7s %8s  %s");
    Graph graph = {.page = page, .cycles = cycles, .has_entry = chosen, .sites = sites, .rows = rows};
    if (!measure(&graph))
        return;

    text_table_head(rows, "\nCall graph%s%s:", page_estimate_mark(page), page->metric_mark);
    text_table_head(rows, "index\t%% %s\tself\tchildren\t%s\t%s\tname", page->heads->share,
                    graph.has_gpu ? "on gpu" : "", graph.has_calls ? "called" : "");
    for (guint i = 0, added = 0; i < analysis->functions->len; i++) {
        if (!chosen[i + 1])
            continue;
        if (added++)
            text_table_add(rows, RULE);
        add_entry(&graph, analysis->functions->pdata[i]);
        page_write_table(page, rows);
    }
    ARRAY_FOR_EACH (const Cycle, cycle, cycles.list)
        if (has_entry(&graph, cycle))
            add_cycle(&graph, cycle);
    page_write_table(page, rows);
    write_explanation(page, PART_GRAPH);
}
