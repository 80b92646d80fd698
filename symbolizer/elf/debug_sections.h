/* Hands a file's debug sections to libdw, whichever way they are compressed. */
#pragma once
#include <elfutils/libdw.h>

#include "symbolizer/elf/damage.h"
#include "symbolizer/elf/object_file.h"

/* Once a file is open, its .debug_str has at least this many bytes from the start of any .dwo file's name. */
enum { DWO_NAME_ROOM = 32 };

/* The contents of one section, borrowed; NULL if it is missing, empty or damaged. */
const Elf_Data *debug_section_read(ObjectFile *file, const char *name);

/* Reads the sections that names and lines need, and hides the others in `file`, .gnu_debugaltlink among them.
 * Returns NULL if they cannot be read. End the result with dwarf_end before destroying `file`. */
Dwarf *debug_sections_open(ObjectFile *file, Damage *damage);
