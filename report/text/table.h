/* A table of the text report whose columns are as wide as their cells. A column with no text is left out. */
#pragma once
#include <glib.h>
#include <stdio.h>

typedef struct TextTable TextTable;

/* `headings` are separated by tabs. One that starts with '<' is aligned left, as the last always is. */
TextTable *text_table_create(const char *headings);
void text_table_destroy(TextTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextTable, text_table_destroy)

/* A row: one cell for each heading, separated by tabs, which text that is fit to show does not have. */
G_GNUC_PRINTF(2, 3) void text_table_add(TextTable *table, const char *format, ...);

/* After an empty line, unless it has no rows. */
void text_table_write(const TextTable *table, const char *title, FILE *out);
