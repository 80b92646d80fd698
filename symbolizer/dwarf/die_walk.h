/* Goes through many DWARF entries in order. libdw decodes an entry's abbreviation again for each step past it, which
 * is five times as slow. A walk only goes forward, so it ends on damaged input too. Not thread-safe. */
#pragma once
#include "symbolizer/dwarf/die.h"

/* Remembers the layout of each unit's kinds of entry. */
typedef struct DieLayouts DieLayouts;

DieLayouts *die_layouts_create(Damage *damage);
void die_layouts_destroy(DieLayouts *layouts);

typedef struct {
    /* The current entry: */
    Dwarf_Die die;
    int tag;
    bool has_code; /* DW_AT_low_pc or DW_AT_ranges */
    int depth;     /* 1 for a child of the root. */

    /* private */
    struct UnitLayouts *unit;
    const uint8_t *next, *sibling;
    bool has_children;
} DieWalk;

/* The walk stands at `root`. */
DieWalk die_walk_start(DieLayouts *layouts, Dwarf_Die root);

/* Moves to the root's next descendant, skipping the current entry's children unless `enters`. At the root, `enters`
 * must be true. False after the last entry, or on damage. */
bool die_walk_next(DieWalk *walk, bool enters);
