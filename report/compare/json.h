/* What the HTML page shares with the JSON output. */
#pragma once
#include <jansson.h>

#include "report/compare/comparison.h"

/* One item of `comparisons`, as a new reference. */
json_t *comparison_json(const Comparison *comparison);
