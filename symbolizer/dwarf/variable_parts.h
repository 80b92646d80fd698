/* Says which member or element of a static variable an address is in. */
#pragma once
#include "symbolizer/dwarf/die_walk.h"
#include "symbolizer/elf/data_symbols.h"

/* The way from the variable to `address`, as ".queues[3].lock", or empty for the variable itself; NULL if `unit`
 * neither defines nor declares it. It ends at a union, as the C library's locks are, and leaves out members with
 * reserved names, as those of std::mutex and std::array. The caller frees it. */
char *variable_part(DieLayouts *layouts, Dwarf_Die unit, DataSymbol variable, uint64_t address, Damage *damage);
