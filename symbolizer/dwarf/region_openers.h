/* The opener of a parallel region or task that clang outlined: the source function that it was cut from. Unlike gcc,
 * clang does not nest the region's debug entry in the opener's, and often leaves the opener out of its name; but only
 * the opener's code refers to the region. Not thread-safe. */
#pragma once
#include "symbolizer/dwarf/inline_chains.h"

typedef struct RegionOpeners RegionOpeners;

/* As elf_names_describe. It may call region_openers_find in turn, for a region inside another. */
typedef void DescribeAddress(void *context, uint64_t address, GArray *chain);

/* Borrows its arguments; `chains` may be NULL. Returns NULL if there are no such regions. */
RegionOpeners *region_openers_read(const ObjectFile *binary, SymbolTable *symbols, InlineChains *chains,
                                   DescribeAddress *describe, void *context);
void region_openers_destroy(RegionOpeners *openers);

/* The function that `symbol` was cut from; NULL if it is no region or the code leaves a choice. `region` is what the
 * debug information says of the region itself. The result lives as long as `openers`. */
const CodeLocation *region_openers_find(RegionOpeners *openers, const FunctionSymbol *symbol,
                                        const CodeLocation *region);
