/* Small readers for DWARF entries that stay finite on damaged input. */
#pragma once
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

#include "symbolizer/elf/damage.h"

enum { DIE_DEPTH_LIMIT = 256 };

/* Steps through children: for (bool more = die_first_child(...); more; more = die_next_sibling(...)). */
bool die_first_child(Dwarf_Die *parent, Dwarf_Die *child, Damage *damage);
bool die_next_sibling(Dwarf_Die *die, Damage *damage);

/* These look through abstract origins and specifications, and from a split unit to its skeleton.
 * They give NULL or 0 for a missing attribute or an empty string. */
Dwarf_Attribute *die_attribute(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *value);
bool die_has(Dwarf_Die *die, unsigned attribute);
const char *die_string(Dwarf_Die *die, unsigned attribute);
Dwarf_Word die_number(Dwarf_Die *die, unsigned attribute);
bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);

/* The last entry reached by following `attribute` from `die`, which may be `die` itself. */
Dwarf_Die die_follow(Dwarf_Die die, unsigned attribute);

/* For a DW_LANG_ value. */
bool language_is_fortran(int language);
