#include <criterion/criterion.h>
#include <inttypes.h>

#include "base/text/string_arguments.h"

__attribute__((format(printf, 2, 3))) static const char *strings_of(size_t size, const char *format, ...)
{
    static char joined[64];
    va_list arguments;
    va_start(arguments, format);
    string_arguments_join(joined, size, format, arguments);
    va_end(arguments);
    return joined;
}

Test(string_arguments, are_found_among_arguments_of_any_type)
{
    cr_expect_str_eq(strings_of(64, "%u%% of %s, %.*f s, %zu %" PRIu64 " %c %p in %-*.80s%s.", 5U, "libm2.so", 2, 0.5,
                                sizeof(int), UINT64_MAX, 'c', NULL, 9, "f", ""),
                     "libm2.so\nf");
    cr_expect_str_eq(strings_of(64, "%d, and 100%%s", 1), "");
}

Test(string_arguments, are_cut_to_fit)
{
    cr_expect_str_eq(strings_of(6, "%s %s %s", "abc", "def", "ghi"), "abc\nd");
}
