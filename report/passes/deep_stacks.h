/* Stacks share their callers, so a small profile can hold call paths whose total length is its size squared. */
#pragma once
#include <stdbool.h>

#include "profile/profile.h"

/* If folding all of them would take too long, gives the deepest samples and operations new stacks, with that label
 * for their middle. Returns whether it did. */
bool deep_stacks_shorten(Profile *profile);
