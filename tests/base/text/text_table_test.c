#include "base/text/text_table.h"

#include <criterion/criterion.h>

static void expect_table(TextTable *table, const char *expected)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    text_table_flush(table, NULL, NULL, out);
    fclose(out);
    cr_expect_str_eq(text, expected);
    free(text);
}

Test(text_table, columns_keep_their_least_widths_and_grow_for_any_row)
{
    g_autoptr(TextTable) table = text_table_create("%4s %-4s %4s  %s");
    text_table_head(table, "\nTitle:");
    text_table_head(table, "\t\tabove\t");
    text_table_head(table, "a\tb\tc\tname");
    expect_table(table, "");
    text_table_add(table, "1\t2\t3\t  ");
    text_table_name(table, "first", " [1]");
    text_table_add(table, "-- a rule that widens nothing");
    text_table_add(table, "123456\t2\t\t");
    expect_table(table, "\nTitle:\n"
                        "            above\n"
                        "     a b        c  name\n"
                        "     1 2        3    first [1]\n"
                        "-- a rule that widens nothing\n"
                        "123456 2\n");
    text_table_add(table, "7\t8\t9\tlater");
    expect_table(table, "     7 8        9  later\n");
}

Test(text_table, a_column_needs_a_head_and_one_with_no_least_width_needs_text)
{
    g_autoptr(TextTable) laid_out = text_table_create("%2s %2s %2s %s");
    text_table_head(laid_out, "a\t\tc\tname");
    text_table_add(laid_out, "1\t2\t\tx");
    expect_table(laid_out, " a  c name\n 1    x\n");

    g_autoptr(TextTable) fitted = text_table_create("  %s  %s  %-s  %s");
    text_table_head(fitted, "a\tb\tleft\tname");
    text_table_add(fitted, "10\t\tl\tx");
    expect_table(fitted, "   a  left  name\n  10  l     x\n");
}
