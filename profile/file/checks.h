/* What must hold between the rows that were read from a file. */
#pragma once
#include "profile/profile.h"

/* Returns what is wrong, which the caller frees, or NULL. It clears a process's parent where that closes a cycle. */
char *file_checks_find_damage(Profile *profile);

#define PROFILE_MAX_SUM ((uint64_t)INT64_MAX / 4)

/* The greatest sum of any column of amounts, the run's duration and those of the operations among them. */
uint64_t profile_largest_sum(const Profile *profile);
