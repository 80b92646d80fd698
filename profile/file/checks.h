/* Consistency checks of the rows that were read from a file. */
#pragma once
#include "profile/profile.h"

/* Returns what is wrong, which the caller frees, or NULL. It clears a process's parent where that closes a cycle. */
char *file_checks_find_damage(Profile *profile);

#define PROFILE_MAX_SUM ((uint64_t)INT64_MAX / 4)

/* The greatest of: each amount column's sum, the run's duration, and the sum of the operations' durations. */
uint64_t profile_largest_sum(const Profile *profile);
