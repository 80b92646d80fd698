#include "base/text/figure.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

Figure figure_printf(const char *format, ...)
{
    Figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

Figure figure_count(uint64_t count)
{
    return count ? figure_printf("%" PRIu64, count) : BLANK_FIGURE;
}

/* printf's own grouping depends on the locale. */
Figure figure_grouped_count(uint64_t count)
{
    Figure digits, figure = {""};
    int length = snprintf(digits.text, sizeof digits.text, "%" PRIu64, count);
    for (int i = 0, at = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            figure.text[at++] = ',';
        figure.text[at++] = digits.text[i];
    }
    return figure;
}

double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * part / whole : 0;
}
