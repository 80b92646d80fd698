/* The functions of a cubin, by address, symbol index and name.
 *
 * Unless built with -rdc or -G, a kernel carries a private copy of each function it calls, as a symbol named
 * `$KERNEL$CALLEE` inside the kernel's own extent. Compiler routines are copied as `$__internal_N_$ROUTINE`. */
#pragma once
#include "symbolizer/cubin/elf.h"

typedef struct CubinFunction {
    uint64_t start, end;
    const char *symbol;                    /* Without a copy's prefix. */
    const char *full_symbol;               /* As in the symbol table. */
    const struct CubinFunction *enclosing; /* The function that carries this copy, or NULL. */
    uint32_t symbol_index;
    bool is_kernel;
} CubinFunction;

typedef struct CubinFunctions CubinFunctions;

/* The result borrows from `file`. Sets `*damaged` if it had to leave a function out. */
CubinFunctions *cubin_functions_create(const CubinElf *file, bool *damaged);
void cubin_functions_destroy(CubinFunctions *functions);

/* Each lookup returns NULL if there is no such function. */

/* The innermost function that covers `address`. */
const CubinFunction *cubin_functions_at(const CubinFunctions *functions, uint64_t address);
const CubinFunction *cubin_functions_by_index(const CubinFunctions *functions, uint32_t symbol_index);
/* Also NULL if several functions share the name. */
const CubinFunction *cubin_functions_by_name(const CubinFunctions *functions, const char *full_symbol);
