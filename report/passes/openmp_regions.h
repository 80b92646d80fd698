/* Which parallel region each sample is in. A region is a line of the source, in one process, and whatever is nested in
 * it is part of it. */
#pragma once
#include "report/passes/openmp_fold.h"

/* Sets each sample's `region`, before its stack is folded, and replaces the region rows with one for each region. The
 * new row's thread is any of its process, and its frame has its function and line. Its team's sizes are 0 unless all
 * its work is known to be one team's. */
void openmp_regions_place_samples(Profile *profile, const OpenmpShapes *shapes, const OpenmpFolder *folder);
