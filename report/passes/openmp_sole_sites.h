/* Callers for the workers whose opener was not recorded, where the samples leave no doubt of them.
 *
 * A function has a sole site if one call path leads to all the regions that were seen to be opened in it or to run it.
 * An opener that sleeps through a region has no samples, so that counts only if the openers were often seen at work
 * there, or were seen there for half as long as the busiest of those workers. */
#pragma once
#include "report/passes/openmp_shape.h"

/* `bases` has the folded callers of each entry. Returns the sole site, as one of those, by identity; 0 where there is
 * none, or no worker was sampled in the function's own regions. */
const ProfileId *openmp_sole_sites_find(Pool *pool, const OpenmpShapes *shapes, const ProfileId *bases);

/* Whether a stack is in a worker with no opener, and in no region that the worker has opened. */
static inline bool openmp_shape_needs_site(const OpenmpShape *shape)
{
    return shape->lacks_opener && !shape->innermost_entry;
}
