/* Stacks share their callers, so a small profile can hold call paths whose total length is its size squared. */
#pragma once
#include "profile/profile.h"

/* If folding all of them would take too long, gives the deepest samples, launches and waits new stacks, with <elided>
 * for their middle. */
void deep_stacks_shorten(Profile *profile);
