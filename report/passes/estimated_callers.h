/* Callers for the samples of gmon.out, estimated as gprof does: a function's time is divided among its callers in
 * proportion to their calls. */
#pragma once
#include "profile/profile.h"

/* Only for a profile of gmon.out, whose stacks are one deep and whose counted calls all have a caller. Its samples are
 * replaced by parts that sum to the same. The times of functions, and of arcs outside cycles, are then gprof's. */
void estimate_callers(Profile *profile);
