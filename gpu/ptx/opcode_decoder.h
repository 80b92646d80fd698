/* Makes an Opcode from an instruction's dotted name. */
#pragma once
#include "gpu/ptx/opcode.h"

/* An unknown name gives the kind COUNT_UNKNOWN. The result borrows `name`. */
Opcode opcode_decode(Slice name);

/* Of a word such as "shared", with no dot. */
Space space_from_name(Slice name);
