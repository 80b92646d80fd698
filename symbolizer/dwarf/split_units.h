/* Joins a skeleton unit to its other half, in a .dwp package or a .dwo file. Not thread-safe. */
#pragma once
#include "symbolizer/dwarf/die.h"
#include "symbolizer/elf/object_file.h"

typedef struct SplitUnits SplitUnits;

/* `file` holds the skeletons: it is `binary` or its debug file, and has been through debug_sections_open.
 * The arguments are borrowed. */
SplitUnits *split_units_create(const ObjectFile *binary, ObjectFile *file, Damage *damage);
void split_units_destroy(SplitUnits *units);

/* The entry that has the unit's functions below it: `unit` itself if it is no skeleton or its other half is lost. */
Dwarf_Die split_units_join(SplitUnits *units, Dwarf_Die unit);

/* Notes damage if a package has been written to, since joined entries may lie in a mapping of it. Call it after use. */
void split_units_check(SplitUnits *units);
