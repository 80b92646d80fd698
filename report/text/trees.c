#include "report/text/parts.h"
#include "report/text/tree_rows.h"

/* Deeper rows give their depth as a number, or a deep stack would make lines of any length. */
enum { MAX_INDENTED_DEPTH = 40 };

static void add_row(const Page *page, TextTable *table, const TreeRow *row, const char *mark)
{
    bool is_deep = row->depth > MAX_INDENTED_DEPTH;
    Figure rest = row->function ? BLANK_FIGURE : figure_printf("(%s more)", figure_grouped_count(row->count).text);
    text_table_add(table, "%.1f\t%s\t%s\t%*s%s%s%s%s", percent(row->value, page->analysis->total),
                   figure_value(page, row->value).text, row->function ? figure_value(page, row->self).text : "",
                   2 * (int)MIN(row->depth, MAX_INDENTED_DEPTH), "", figure_count(is_deep ? row->depth : 0).text,
                   is_deep ? ": " : "", rest.text, mark);
    if (row->function)
        text_table_name(table, row->function->name, row->recursive ? " (recursive)" : "");
}

void write_tree(const Page *page, TextPart part)
{
    bool upwards = part == PART_BOTTOM_UP;
    g_autoptr(GArray) rows = tree_rows(page->analysis, page->analysis->paths.tree, &page->choices->parts[part], upwards,
                                       page->choices->cutoff_percent);
    if (rows->len == 0)
        return;
    g_autoptr(TextTable) table = text_table_create("%6s %8s %8s  %s");
    text_table_head(table, "\n%s tree%s%s:", upwards ? "Bottom-up" : "Top-down", page_estimate_mark(page),
                    page->metric_mark);
    if (upwards)
        text_table_head(table, "%% %s\t%s\t\tname, then its callers", page->heads->share, page->heads->values);
    else
        text_table_head(table, "%% %s\ttotal\tself\tname, then its callees", page->heads->share);
    ELEMENT_FOR_EACH (TreeRow, row, rows)
        add_row(page, table, row, "");
    page_write_table(page, table);
    write_explanation(page, part);
}

void write_pruned_tree(const Page *page)
{
    g_autoptr(GArray) rows = pruned_tree_rows(page->analysis);
    bool has_callees = false, skips = false;
    ELEMENT_FOR_EACH (TreeRow, row, rows) {
        has_callees |= row->depth > 0;
        skips |= row->skips_callers;
    }
    if (!has_callees)
        return;
    g_autoptr(TextTable) table = text_table_create("%6s %8s %8s  %s");
    text_table_head(table, "\nCall graph%s:", page->metric_mark);
    text_table_head(table, "%% %s\ttotal\tself\tname, then its main callees%s", page->heads->share,
                    skips ? " (... skips calls)" : "");
    ELEMENT_FOR_EACH (TreeRow, row, rows)
        add_row(page, table, row, row->skips_callers ? "... " : "");
    page_write_table(page, table);
}
