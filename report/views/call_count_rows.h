/* The conversion of a profile's call_count rows into calls between the report's functions. */
#pragma once
#include "report/tree/selection.h"
#include "report/views/call_counts.h"

void call_counts_add_profile(CallCounts *counts, const Selection *selection);
