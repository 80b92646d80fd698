#include <criterion/criterion.h>

#include "report/views/stall_list.h"

Test(stall_list, ties_go_by_name_whichever_came_first)
{
    g_autoptr(GPtrArray) list = NULL;
    stalls_add(&list, &(Stall){g_intern_string("wait"), 40});
    stalls_add(&list, &(Stall){g_intern_string("barrier"), 10});
    stalls_add(&list, &(Stall){g_intern_string("drain"), 20});
    stalls_add(&list, &(Stall){g_intern_string("barrier"), 30});

    g_autofree char *brief = stalls_in_brief(list);
    cr_expect_str_eq(brief, "barrier 40%, wait 40%");
    cr_expect_eq(stalls_samples(list, "drain"), 20);
    cr_expect_eq(stalls_samples(list, "membar"), 0);
    cr_expect_eq(stalls_samples(list, NULL), 100);
}
