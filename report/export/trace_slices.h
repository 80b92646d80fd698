/* The events of a trace whose times are measured and not sampled: ranges, waits and GPU operations. */
#pragma once
#include "report/export/trace_events.h"
#include "report/tree/tally.h"

/* Says that the filter keeps the operations of `total`, as `node`. */
void trace_slices_keep_path(TraceEvents *events, const OperationTotalRow *total, const CallNode *node);

/* Once for each profile, after those. */
void trace_slices_add(TraceEvents *events, Tally *tally);
