#include "cli/file_kind.h"

#include <elf.h>

#include "base/system/file_start.h"
#include "symbolizer/gmon/file.h"

FileKind file_kind(const char *path)
{
    static const char *const magics[] = {
        [FILE_PROFILE] = "SQLite format 3", [FILE_GMON] = GMON_MAGIC, [FILE_PROGRAM] = ELFMAG};
    for (FileKind kind = FILE_PROFILE; kind < G_N_ELEMENTS(magics); kind++)
        if (file_starts_with(path, magics[kind]))
            return kind;
    return FILE_OTHER;
}
