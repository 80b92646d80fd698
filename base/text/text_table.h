/* A table of text whose columns are as wide as their cells. Cells are separated by tabs, which text that is
 * fit to show does not have. The last column is aligned left. */
#pragma once
#include <glib.h>
#include <stdio.h>

typedef struct TextTable TextTable;

/* The columns have the blanks, least widths and alignments that printf would give `layout`, such as "%6s %-8s %s". A
 * column with no least width is left out if no row has text in it, unless it is the last. */
TextTable *text_table_create(const char *layout);

void text_table_destroy(TextTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextTable, text_table_destroy)

/* A title or a line of heads, before the first row. A column that has no head in the last such line is left out. */
G_GNUC_PRINTF(2, 3) void text_table_head(TextTable *table, const char *format, ...);

/* A row: one cell for each column. Text with no tab is a line of its own. */
G_GNUC_PRINTF(2, 3) void text_table_add(TextTable *table, const char *format, ...);

/* Ends the last row with `name`, which is borrowed and may be cut, and then with `suffix`. */
void text_table_name(TextTable *table, const char *name, const char *suffix);

void text_table_widen(TextTable *table, guint column, size_t width);

/* Writes a row's name, its suffix and a newline, `used` columns from the margin. */
typedef void NameWriter(const void *data, int used, const char *name, const char *suffix);

/* Writes nothing, not even heads, if there are no rows. It forgets what it wrote, so a long table whose columns were
 * widened in advance can be written in parts. `write_name` may be NULL, for names as they are. */
void text_table_flush(TextTable *table, NameWriter *write_name, const void *data, FILE *out);
