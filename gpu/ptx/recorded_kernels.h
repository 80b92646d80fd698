/* Keeps in a profile the counts of the kernels that ran, for its roofline. */
#pragma once
#include "symbolizer/binary_cache.h"

/* Looks for each kernel's PTX in the modules of its launch stacks. The work is bounded, whatever their size: smaller
 * modules come first, and a kernel that is not reached gets no row. */
void recorded_kernels_count(ProfileBuilder *builder, const BinaryCache *binaries);
