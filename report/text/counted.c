#include "report/text/text.h"

/* The functions that --count names. The other tables may lack them, if they are seldom sampled or never called. */
void write_counted_calls(const Page *page)
{
    const GPtrArray *counts = page->analysis->counts->functions;
    g_autoptr(TextTable) table = text_table_lay_out("%15s%1s  %s");
    text_table_head(table, "calls\t \tname");
    bool has_rows = false, has_bounds = false;
    for (guint i = 0; i < counts->len; i++) {
        const FunctionCount *count = counts->pdata[i];
        const Function *function = count->function;
        if (!count->asked_name || (count->gaps & ~GAP_INLINED))
            continue;
        has_rows = true;
        has_bounds |= count->gaps;
        bool is_renamed = !g_str_has_prefix(function->name, count->asked_name) &&
                          !g_str_equal(function->signature, count->asked_name);
        g_autofree char *asked = is_renamed ? g_strdup_printf(" (%s)", count->asked_name) : g_strdup("");
        text_table_add(table, "%s\t%s\t", figure_grouped_count(count->calls).text, count->gaps ? "+" : "");
        text_table_name(table, function->name, asked);
    }
    if (!has_rows)
        return;
    fputs("\nCounted with --count:\n", page->out);
    page_write_table(page, table);
    if (has_bounds)
        fputs("+ And the runs of its inlined copies, which make no call.\n", page->out);
}
