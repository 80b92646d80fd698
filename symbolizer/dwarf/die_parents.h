/* Finds the scope that a DWARF entry is declared in; the format has no link to it. Not thread-safe. */
#pragma once
#include "symbolizer/dwarf/die_walk.h"

typedef struct DieParents DieParents;

DieParents *die_parents_create(DieLayouts *layouts);
void die_parents_destroy(DieParents *parents);

/* The namespace, type, module or function around the declaration of `die`. Returns false at file scope. */
bool die_parents_find_scope(DieParents *parents, Dwarf_Die die, Dwarf_Die *scope);
