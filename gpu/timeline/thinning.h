/* Chooses the rows of the timeline, so that it grows with the logarithm of their number.
 *
 * Each table is whole at first. Later it keeps long rows, and bursts that cover the same time in every table, so that
 * a viewer still shows the pattern of the work. */
#pragma once
#include <stdbool.h>

#include "profile/builder.h"

enum { THINNING_WHOLE_ROWS = 100000 };

typedef struct Thinning Thinning;

Thinning *thinning_create(ProfileBuilder *builder);
void thinning_destroy(Thinning *thinning);

/* Asked once for each row, in any order. `table` is that of operations, waits or ranges. */
bool thinning_keeps(Thinning *thinning, ProfileTable table, uint64_t start_ns, uint64_t end_ns);

/* Sums an operation that was not kept into the `omitted` rows of its total. */
void thinning_omit(Thinning *thinning, const OperationRow *operation, ProfileId total);

/* Adds the `omitted` rows that are still open. */
void thinning_finish(Thinning *thinning);
