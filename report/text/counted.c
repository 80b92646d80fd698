#include "report/text/text.h"

/* One that is hardly ever sampled would be missing from the short report, and one that is never called from any. */
void write_counted_calls(const Page *page)
{
    const GPtrArray *counts = page->analysis->counts->functions;
    bool has_heading = false, has_bounds = false;
    for (guint i = 0; i < counts->len; i++) {
        const FunctionCount *count = counts->pdata[i];
        const Function *function = count->function;
        if (!count->asked_name || (count->gaps & ~GAP_INLINED))
            continue;
        if (!has_heading)
            fprintf(page->out, "\nCounted with --count:\n%15s   name\n", "calls");
        has_heading = true;
        has_bounds |= count->gaps;
        bool is_renamed = !g_str_has_prefix(function->name, count->asked_name) &&
                          !g_str_equal(function->signature, count->asked_name);
        g_autofree char *asked = is_renamed ? g_strdup_printf(" (%s)", count->asked_name) : g_strdup("");
        int used = fprintf(page->out, "%15s%c  ", figure_grouped_count(count->calls).text, count->gaps ? '+' : ' ');
        page_end_line(page, used, function->name, asked);
    }
    if (has_bounds)
        fputs("+ And the runs of its inlined copies, which make no call.\n", page->out);
}
