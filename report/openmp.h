/* OpenMP as its user thinks of it: a worker's time belongs to the call path that opened the region. */
#pragma once
#include "profile/profile.h"

#define LABEL_OPENMP_WAIT "<OpenMP wait>"

/* Gives workers' samples and launches new stacks, which it adds to `profile`. Doing it twice changes nothing. */
void openmp_join_workers(Profile *profile);
