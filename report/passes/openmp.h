/* OpenMP as its user thinks of it: a region is part of its function, and a worker's time belongs to the call path
 * that opened the region. */
#pragma once
#include "profile/profile.h"

/* Gives samples, launches and waits new stacks without the runtime's frames, and adds the stacks and any notice to
 * `profile`. It needs the samples of all threads, so it comes before any filter. Doing it twice changes nothing. */
void openmp_join_workers(Profile *profile);
