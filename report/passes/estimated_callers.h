/* Gives samples the callers that gprof would: a function's time is shared out in proportion to their calls. */
#pragma once
#include "profile/profile.h"

/* For a profile whose stacks and locations are one deep, and all of whose counted calls have a caller. Its samples are
 * replaced by parts that sum to the same. The times of functions, and of arcs outside cycles, are then gprof's. */
void estimate_callers(Profile *profile);
