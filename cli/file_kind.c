#include "cli/file_kind.h"

#include <elf.h>
#include <stdio.h>

#include "symbolizer/gmon/file.h"

FileKind file_kind(const char *path)
{
    static const char *const magics[] = {
        [FILE_PROFILE] = "SQLite format 3", [FILE_GMON] = GMON_MAGIC, [FILE_PROGRAM] = ELFMAG, [FILE_SCRIPT] = "#!"};
    /* Opening a FIFO or a device could disturb it. */
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return FILE_OTHER;
    char start[16];
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    for (FileKind kind = FILE_PROFILE; kind < G_N_ELEMENTS(magics); kind++)
        if (g_str_has_prefix(start, magics[kind]))
            return kind;
    return FILE_OTHER;
}
