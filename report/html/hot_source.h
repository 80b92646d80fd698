/* The lines of the hot functions, with their costs and stalls. A page is passed on, so it holds the text of a file only
 * if that is known to be the one that was profiled. */
#pragma once
#include <jansson.h>

#include "base/pointer_array.h"
#include "report/analysis.h"

/* An object of `sources` and `stall_meanings`. */
json_t *hot_source_data(const Analysis *analysis);
