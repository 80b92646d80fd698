/* In f(get(p)), with both inlined, gcc moves get's load to where f uses the value. Its debug information then has the
 * load as f's first instruction, and leaves get no code, so f would take the time of get's cache misses. */
#pragma once
#include "symbolizer/dwarf/die_walk.h"
#include "symbolizer/elf/object_file.h"

/* `dies` has the function and the inlined calls that hold `address`, outermost first. If the instruction there is such
 * a load, makes the list end with the call that lost it, and returns true. */
bool lost_load_give_back(const ObjectFile *binary, DieLayouts *layouts, uint64_t address, GArray *dies, Damage *damage);
