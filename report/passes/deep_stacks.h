/* A bound on the depth of call paths. Stacks share their callers, so a small profile can hold paths whose total length
 * is its size squared. */
#pragma once
#include "profile/profile.h"

/* If folding all the paths would take too long, gives the deepest samples, launches and waits new stacks, with <elided>
 * for their middle. */
void deep_stacks_shorten(Profile *profile);
