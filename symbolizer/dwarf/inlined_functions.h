/* Which functions of a file have been inlined anywhere in it, by its DWARF. Not thread-safe. */
#pragma once
#include "symbolizer/dwarf/source_functions.h"
#include "symbolizer/dwarf/split_units.h"

typedef struct InlinedFunctions InlinedFunctions;

/* Reads every unit. Borrows its arguments. Code that starts below `code_start` was discarded. */
InlinedFunctions *inlined_functions_read(Dwarf *dwarf, uint64_t code_start, SplitUnits *split_units,
                                         DieLayouts *layouts, SourceFunctions *functions, Damage *damage);
void inlined_functions_destroy(InlinedFunctions *inlined);

/* `function` is the entry of a function's own code, in a unit of that DW_LANG `language`. */
bool inlined_functions_have(InlinedFunctions *inlined, Dwarf_Die function, int language);

/* gcc splits a function and may inline the piece back, as a call from the function's heading. It is no recursion. */
bool inlined_call_is_rejoined_part(const CodeLocation *callee, const CodeLocation *caller, Dwarf_Die *call);
