/* Finds debug information that is kept apart from a binary: under the binary's own root directory first, if it has
 * one, and then under ours. The caller owns the results. */
#pragma once
#include "symbolizer/elf/damage.h"
#include "symbolizer/elf/object_file.h"

bool debug_file_has_dwarf(const ObjectFile *file);

/* By build id, then by .gnu_debuglink, then from debuginfod. A file is accepted only if its build id or checksum proves
 * that it belongs. NULL if there is none; one from another build counts as damage. */
ObjectFile *debug_file_find_separate(const ObjectFile *binary, Damage *damage);

/* As debug_file_find_separate, but without debuginfod, for a caller that cannot wait. */
ObjectFile *debug_file_find_on_disk(const ObjectFile *binary);

/* Searches as debug_file_find_separate does, for the file into which dwz moved what `file` shares with others, by
 * .gnu_debugaltlink or .debug_sup. NULL if `file` names none; a named file that is missing counts as damage. */
ObjectFile *debug_file_find_shared(const ObjectFile *file, Damage *damage);

/* The ObjectFiles that may be the .dwp package of `binary` and its `debug_file`, or the .dwo file `name` of a unit that
 * was compiled in `directory` (which may be NULL). They have no build id: the caller checks each unit's own id. */
GPtrArray *debug_file_find_packages(const ObjectFile *binary, const ObjectFile *debug_file);
GPtrArray *debug_file_find_split(const ObjectFile *binary, const char *directory, const char *name);
