#include "report/code/producer.h"

#include <criterion/criterion.h>

Test(producer, says_whether_a_unit_was_optimised_only_if_its_flags_do)
{
    static const struct {
        const char *text;
        Optimisation expected;
    } cases[] = {
        {"GNU C17 12.2.0 -mtune=generic -march=x86-64 -g", OPTIMISATION_OFF},
        {"GNU C++17 12.2.0 -g -O2 -O0", OPTIMISATION_OFF},
        {"GNU Fortran2008 12.2.0 -g -fpre-include=/usr/include/finclude/math-vector-fortran.h", OPTIMISATION_OFF},
        {"Debian clang version 14.0.6 /usr/bin/clang -g -grecord-command-line a.c", OPTIMISATION_OFF},
        {"GNU C17 12.2.0 -g -O0 -Og", OPTIMISATION_ON},
        {"GNU C17 12.2.0 -g -O", OPTIMISATION_ON},
        {"GNU C17 12.2.0", OPTIMISATION_UNKNOWN},
        {"GNU GIMPLE 12.2.0 -g -fltrans", OPTIMISATION_UNKNOWN},
        {"GNU AS 2.40", OPTIMISATION_UNKNOWN},
        {"Debian clang version 14.0.6", OPTIMISATION_UNKNOWN},
        {"Go cmd/compile go1.22; -shared regabi", OPTIMISATION_UNKNOWN},
        {NULL, OPTIMISATION_UNKNOWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_eq(producer_optimisation(cases[i].text), cases[i].expected, "case %zu", i);
}
