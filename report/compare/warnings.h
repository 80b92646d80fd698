/* What could make a comparison mislead. */
#pragma once
#include "report/compare/matching.h"

/* Returns sentences. `matches`, whose sum is `row_sum`, is NULL where the samples are too few to judge names by. */
GPtrArray *warnings_find(const Side *a, const Side *b, const char *b_name, const GPtrArray *matches, double row_sum);
