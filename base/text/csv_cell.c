#include "base/text/csv_cell.h"

#include <glib.h>
#include <math.h>

static const char *formula_guard(const char *text)
{
    const char *first = text + strspn(text, " \"");
    return *first && strchr("=+-@", *first) ? "'" : "";
}

void csv_text(const char *text, char ending, FILE *out)
{
    text = text ? text : "";
    /* Spreadsheets in some locales divide cells at semicolons, and then heed quotes in the first column alone. */
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    fprintf(out, "%s%s", quote, formula_guard(text));
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
        if (*text == ';')
            fputs(formula_guard(text + 1), out);
    }
    fprintf(out, "%s%c", quote, ending);
}

void csv_number(double number, int digits, char ending, FILE *out)
{
    char format[16], text[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(format, sizeof format, "%%.%dg", digits);
    fprintf(out, "%s%c", isfinite(number) ? g_ascii_formatd(text, sizeof text, format, number) : "", ending);
}
