#include <criterion/criterion.h>
#include <glib.h>

#include "base/text/csv_cell.h"

Test(csv_cell, no_part_between_semicolons_is_a_formula)
{
    g_autofree char *written = NULL;
    size_t size;
    FILE *out = open_memstream(&written, &size);
    csv_text("a;=1+1; @b;c-d;\"+e", '\n', out);
    fclose(out);
    cr_expect_str_eq(written, "\"a;'=1+1;' @b;c-d;'\"\"+e\"\n");
}
