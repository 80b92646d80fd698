/* Tells code that was compiled with no optimisation from its instructions alone, for binaries that record no flags.
 *
 * Such code keeps every variable in its frame, and fetches it for each use. Optimised code does that only across a
 * call, once it has run out of registers, or for the odd volatile variable. */
#pragma once
#include "base/isa/instruction.h"

/* No more of a function is read. */
enum { UNOPTIMISED_CODE_BYTES = 2048 };

/* `code` is the start of a function. False where there is too little to go by. */
bool isa_looks_unoptimised(Machine machine, const uint8_t *code, size_t size);
