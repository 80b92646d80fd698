/* OpenMP as its user thinks of it: a region is part of its function, and a worker's time belongs to the call path
 * that opened the region. */
#pragma once
#include "profile/profile.h"

/* Gives samples, launches and waits new stacks without the runtime's frames, and each sample its `region`. */
void openmp_fold(Profile *profile);
