#include "base/text/text_table.h"

#include <stdbool.h>

typedef struct {
    int gap, width;
    bool left, has_head, has_text;
} Column;

typedef struct {
    gsize start;      /* In the table's text: the cells, a NUL, and then any suffix. */
    const char *name; /* May be NULL. */
} Row;

struct TextTable {
    GArray *columns, *rows; /* The first `heads` rows are the heads. */
    GString *text;
    guint heads;
};

TextTable *text_table_create(const char *layout)
{
    TextTable table = {.columns = g_array_new(FALSE, FALSE, sizeof(Column)),
                       .rows = g_array_new(FALSE, FALSE, sizeof(Row)),
                       .text = g_string_new(NULL)};
    for (; *layout; layout = strchr(layout, 's') + 1) {
        int gap = (int)strspn(layout, " "), width = abs((int)strtol(layout + gap + 1, NULL, 10));
        Column column = {gap, width, .left = layout[gap + 1] == '-', .has_head = true, .has_text = width > 0};
        g_array_append_val(table.columns, column);
    }
    return g_memdup2(&table, sizeof table);
}

void text_table_destroy(TextTable *table)
{
    if (!table)
        return;
    g_array_unref(table->columns);
    g_array_unref(table->rows);
    g_string_free(table->text, TRUE);
    g_free(table);
}

void text_table_widen(TextTable *table, guint column, size_t width)
{
    int *least = &g_array_index(table->columns, Column, column).width;
    *least = MAX(*least, (int)width);
}

/* Returns the length of the cell at `*text`, and moves on to the next. */
static int take_cell(const TextTable *table, guint column, const char **text)
{
    size_t length = column + 1 < table->columns->len ? (size_t)(strchrnul(*text, '\t') - *text) : strlen(*text);
    *text += length + ((*text)[length] == '\t');
    return (int)length;
}

/* g_string_append_vprintf allocates for each call, which slows a table of 100,000 rows. */
G_GNUC_PRINTF(2, 0) static void append_vprintf(GString *text, const char *format, va_list arguments)
{
    char usual[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(usual, sizeof usual, format, arguments);
    if (length >= 0 && length < (int)sizeof usual)
        g_string_append_len(text, usual, length);
    else
        g_string_append_vprintf(text, format, again);
    va_end(again);
}

G_GNUC_PRINTF(3, 0) static void add_row(TextTable *table, bool is_head, const char *format, va_list arguments)
{
    Row row = {table->text->len, NULL};
    g_array_append_val(table->rows, row);
    append_vprintf(table->text, format, arguments);
    const char *text = g_string_append_c(table->text, '\0')->str + row.start;
    guint cells = strchr(text, '\t') ? table->columns->len : 0;
    for (guint i = 0; i < cells; i++) {
        Column *column = &g_array_index(table->columns, Column, i);
        int length = take_cell(table, i, &text);
        column->width = MAX(column->width, length);
        if (is_head)
            column->has_head = length;
        else
            column->has_text |= length > 0;
    }
    table->heads += is_head;
}

void text_table_head(TextTable *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_row(table, true, format, arguments);
    va_end(arguments);
}

void text_table_add(TextTable *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_row(table, false, format, arguments);
    va_end(arguments);
}

void text_table_name(TextTable *table, const char *name, const char *suffix)
{
    g_array_index(table->rows, Row, table->rows->len - 1).name = name;
    g_string_append_c(g_string_append(table->text, suffix), '\0');
}

/* Blanks wait for the text that follows them, so that no line ends in padding. */
static void align(const TextTable *table, const char *text, bool has_name, GString *line)
{
    gsize blanks = 0;
    for (guint i = 0; i < table->columns->len; i++) {
        const Column *column = &g_array_index(table->columns, Column, i);
        const char *cell = text;
        bool is_last = i + 1 == table->columns->len;
        int length = take_cell(table, i, &text), padding = is_last ? 0 : column->width - length;
        if (!column->has_head || !(column->has_text || is_last))
            continue;
        blanks += column->gap + (column->left ? 0 : padding);
        if (length || (is_last && has_name)) {
            gsize used = line->len;
            char *start = g_string_set_size(line, used + blanks + length)->str + used;
            memset(start, ' ', blanks);
            memcpy(start + blanks, cell, length);
            blanks = 0;
        }
        blanks += column->left ? padding : 0;
    }
}

void text_table_flush(TextTable *table, NameWriter *write_name, const void *data, FILE *out)
{
    if (table->rows->len == table->heads)
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < table->rows->len; i++) {
        const Row *row = &g_array_index(table->rows, Row, i);
        const char *text = table->text->str + row->start, *suffix = row->name ? text + strlen(text) + 1 : "";
        if (strchr(text, '\t'))
            align(table, text, row->name, g_string_truncate(line, 0));
        else
            g_string_assign(line, text);
        bool delegates = row->name && write_name;
        if (!delegates)
            g_string_append_c(g_string_append(g_string_append(line, row->name ? row->name : ""), suffix), '\n');
        fwrite(line->str, 1, line->len, out);
        if (delegates)
            write_name(data, (int)line->len, row->name, suffix);
    }
    g_array_set_size(table->rows, table->heads = 0);
    g_string_truncate(table->text, 0);
}
