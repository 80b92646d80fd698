/* Source lines and inline chains by address. Creation skims the line table once; the rows of a function are kept only
 * after a lookup in it. */
#pragma once
#include "symbolizer/cubin/functions.h"
#include "symbolizer/cubin/location.h"

typedef struct CubinLines CubinLines;

/* The result borrows from `file`. A cubin with no line table gives one that knows no lines. */
CubinLines *cubin_lines_create(const CubinElf *file);
void cubin_lines_destroy(CubinLines *lines);

/* Appends to `chain` the CubinLocations of `address`, innermost first and ending with `function`, which covers it. */
void cubin_lines_describe(CubinLines *lines, const CubinFunction *function, uint64_t address, GArray *chain);

/* Whether anything read so far was damaged. */
bool cubin_lines_are_damaged(const CubinLines *lines);
