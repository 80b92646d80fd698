/* The events of a timeline whose times are measured and not sampled: ranges, waits and GPU operations. */
#pragma once
#include "report/views/trace.h"

/* Says that the filter keeps the operations of `total`, as `node`. */
void trace_keep_launch_path(Trace *trace, const OperationTotalRow *total, const CallNode *node);

/* Once for each profile, after trace_keep_launch_path and trace_end_samples. */
void trace_add_slices(Trace *trace, Selection *selection);
