#include "base/key_sort.h"
#include "report/text/parts.h"

enum { BRIEF_HOT_ENTRIES = 4, BRIEF_LAUNCHERS = 3 };
static const double BRIEF_LEAST_PERCENT = 2;

static uint64_t launched_ns(const Function *function)
{
    uint64_t ns = 0;
    ARRAY_FOR_EACH (const Arc, arc, function->callees)
        ns += arc->callee->on_gpu ? arc->cost->total : 0;
    return ns;
}

static uint64_t most_launched_first(const void *function, const void *unused G_GNUC_UNUSED)
{
    return ~launched_ns(*(Function *const *)function);
}

/* The functions with the largest totals are mostly wrappers. Those that do or launch the work say more. */
static void choose_brief(const Analysis *analysis, bool *chosen)
{
    for (guint i = 0, hot = 0; i < analysis->by_self->len && hot < BRIEF_HOT_ENTRIES; i++) {
        const Function *function = analysis->by_self->pdata[i];
        chosen[function->index] =
            function->module && percent(function->cost->self, analysis->total) >= BRIEF_LEAST_PERCENT;
        hot += chosen[function->index];
    }

    g_autoptr(GPtrArray) launchers = g_ptr_array_new();
    ARRAY_FOR_EACH (Function, function, analysis->functions)
        if (launched_ns(function))
            g_ptr_array_add(launchers, function);
    key_sort_pointers(launchers, most_launched_first, NULL);
    for (guint i = 0; i < launchers->len && i < BRIEF_LAUNCHERS; i++)
        chosen[((const Function *)launchers->pdata[i])->index] = true;

    chosen[1] |= ((const Function *)analysis->functions->pdata[0])->callees->len > 0;
}

/* Chooses the named functions and all that they call, and stops at any function that is refused. */
static void choose_by_name(const GPtrArray *functions, const PartChoice *part, bool *chosen)
{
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
}

bool *graph_entries_choose(const Page *page)
{
    const GPtrArray *functions = page->analysis->functions;
    bool *chosen = g_new0(bool, functions->len + 1);
    if (!page->brief)
        choose_by_name(functions, &page->choices->parts[PART_GRAPH], chosen);
    else if (functions->len > 0)
        choose_brief(page->analysis, chosen);
    return chosen;
}
