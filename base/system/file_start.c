#include "base/system/file_start.h"

#include <glib.h>
#include <stdio.h>

bool file_starts_with(const char *path, const char *magic)
{
    /* Opening a FIFO or a device could disturb it. */
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    while (*magic && getc(file) == (unsigned char)*magic)
        magic++;
    fclose(file);
    return !*magic;
}
