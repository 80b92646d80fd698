#include "report/text/text.h"

/* The functions that --count names. The other tables may lack them, if they are seldom sampled or never called. */
void write_counted_calls(const Page *page)
{
    g_autoptr(TextTable) table = text_table_create("%15s%1s  %s");
    text_table_head(table, "\nCounted with --count:");
    text_table_head(table, "calls\t \tname");
    bool has_bounds = false;
    ARRAY_FOR_EACH (const FunctionCount, count, page->analysis->counts->functions) {
        const Function *function = count->function;
        if (!count->asked_name || (count->gaps & ~GAP_INLINED))
            continue;
        has_bounds |= count->gaps;
        bool is_renamed = !g_str_has_prefix(function->name, count->asked_name) &&
                          !g_str_equal(function->signature, count->asked_name);
        g_autofree char *asked = is_renamed ? g_strdup_printf(" (%s)", count->asked_name) : g_strdup("");
        text_table_add(table, "%s\t%s\t", figure_grouped_count(count->calls).text, count->gaps ? "+" : "");
        text_table_name(table, function->name, asked);
    }
    page_write_table(page, table);
    if (has_bounds)
        fputs("+ And the runs of its inlined copies, which make no call.\n", page->out);
}
