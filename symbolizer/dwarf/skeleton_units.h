/* Before DWARF 5, libdw knows the skeleton of a split unit only by its having no children. With -fsplit-dwarf-inlining,
 * clang gives it some: libdw then never joins the halves, and takes its files from the first unit's line table. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Changes a .debug_abbrev so that those skeletons have no children. The other half repeats them. */
void skeleton_units_hide_children(uint8_t *abbreviations, size_t size);
