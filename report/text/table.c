#include "report/text/table.h"

struct TextTable {
    char **headings;
    GPtrArray *rows;
    int *widths; /* Of the cells alone. */
};

TextTable *text_table_create(const char *headings)
{
    TextTable *table = g_new(TextTable, 1);
    table->headings = g_strsplit(headings, "\t", 0);
    table->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    table->widths = g_new0(int, g_strv_length(table->headings));
    return table;
}

void text_table_destroy(TextTable *table)
{
    if (!table)
        return;
    g_strfreev(table->headings);
    g_ptr_array_unref(table->rows);
    g_free(table->widths);
    g_free(table);
}

void text_table_add(TextTable *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char **cells = g_strsplit(text, "\t", (int)g_strv_length(table->headings));
    for (int i = 0; cells[i]; i++)
        table->widths[i] = MAX(table->widths[i], (int)strlen(cells[i]));
    g_ptr_array_add(table->rows, cells);
}

static void write_row(const TextTable *table, char **cells, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (int i = 0; cells[i]; i++) {
        int left = table->headings[i][0] == '<';
        int width = cells[i + 1] ? MAX(table->widths[i], (int)strlen(table->headings[i] + left)) : 0;
        if (table->widths[i])
            g_string_append_printf(line, "  %*s", left ? -width : width, cells[i] + (left && cells == table->headings));
    }
    fprintf(out, "%s\n", g_strchomp(line->str));
}

void text_table_write(const TextTable *table, const char *title, FILE *out)
{
    if (table->rows->len == 0)
        return;
    fprintf(out, "\n%s:\n", title);
    write_row(table, table->headings, out);
    for (guint i = 0; i < table->rows->len; i++)
        write_row(table, table->rows->pdata[i], out);
}
