/* The string arguments of a printf call. It uses libc alone, so agents may include it. */
#pragma once
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Takes the argument of a conversion, and returns it if it is a string. `is_long` is for the modifiers l, z, j and t.
 */
static inline const char *take_printf_argument(char conversion, int is_long, va_list *arguments)
{
    if (conversion == 's')
        return va_arg(*arguments, const char *);
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their types.
    if (strchr("aAeEfFgG", conversion))
        (void)va_arg(*arguments, double);
    else if (is_long || conversion == 'p')
        (void)va_arg(*arguments, long);
    else if (conversion != '%' && conversion != 'm')
        (void)va_arg(*arguments, int);
    // NOLINTEND(bugprone-branch-clone)
    return NULL;
}

/* Writes the string arguments that are not empty to `out`, with a line break between two, as far as `size` allows. Each
 * must end with a NUL, whatever its precision. `format` may have no numbered arguments and no long double. */
static inline void string_arguments_join(char *out, size_t size, const char *format, va_list given)
{
    va_list arguments;
    va_copy(arguments, given);
    *out = '\0';
    while ((format = strchr(format, '%'))) {
        int is_long = 0;
        while (*++format && strchr("-+ #'.*0123456789hlzjt", *format)) {
            is_long |= strchr("lzjt", *format) != NULL;
            if (*format == '*')
                (void)va_arg(arguments, int);
        }
        const char *text = *format ? take_printf_argument(*format++, is_long, &arguments) : NULL;
        size_t used = strlen(out);
        if (text && *text)
            snprintf(out + used, size - used, "%s%s", used ? "\n" : "", text);
    }
    va_end(arguments);
}
