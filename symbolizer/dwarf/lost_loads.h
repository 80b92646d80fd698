/* In f(a[i]) or f(get(p)), with f inlined, gcc moves the load to where f uses the value. Its debug information then has
 * the load as f's first instruction, so f would take the time of its caller's cache misses. The sign of this is that
 * the debug information also has f's parameter still in memory there. */
#pragma once
#include "symbolizer/dwarf/die_walk.h"
#include "symbolizer/elf/object_file.h"

typedef enum {
    LOAD_IN_PLACE,  /* The instruction is no such load. */
    LOAD_OF_CALL,   /* The list now ends with the call that lost it, which gcc left no code. */
    LOAD_OF_CALLER, /* The list now ends with the call that was given it; it belongs on the line that makes that call.
                     */
} LoadOwner;

/* `dies` has the function and the inlined calls that hold `address`, outermost first. Not for Fortran, whose parameters
 * are always in memory. */
LoadOwner lost_load_give_back(const ObjectFile *binary, DieLayouts *layouts, uint64_t address, GArray *dies,
                              Damage *damage);
