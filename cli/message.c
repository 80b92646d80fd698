#include "cli/message.h"

#include <stdio.h>

#include "base/text/display_text.h"

void message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *shown = display_text(text);
    fprintf(stderr, "gpprof: %s\n", shown);
}
