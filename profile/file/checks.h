/* What must hold between the rows that were read from a file. */
#pragma once
#include "profile/profile.h"

/* Returns what is wrong, which the caller frees, or NULL. It clears a process's parent where that closes a cycle. */
char *file_checks_find_damage(Profile *profile);
