/* The cells of a CSV file, as RFC 4180 has them. Each is followed by `ending`: a comma, or a newline. */
#pragma once
#include <stdio.h>

/* `text` is fit to show, or NULL for an empty cell. What a spreadsheet would take for a formula gains an apostrophe. */
void csv_text(const char *text, char ending, FILE *out);

/* With that many significant digits, whatever the locale. The cell is empty unless the number is finite. */
void csv_number(double number, int digits, char ending, FILE *out);
