/* Skeleton units that have children. Before DWARF 5, libdw knows a split unit's skeleton only by its having none. With
 * -fsplit-dwarf-inlining, clang gives it some: libdw then never joins the halves, and uses the first unit's files. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Changes a .debug_abbrev so that skeletons have no children. The split unit's other half repeats those children. */
void skeleton_units_hide_children(uint8_t *abbreviations, size_t size);
