/* Where a stack's Python calls go among its native frames. Both lists have the innermost first. */
#pragma once
#include "symbolizer/python/calls.h"

typedef struct {
    uint64_t end; /* The address just above the frame's variables. */
    bool is_evaluator;
} NativeCall;

/* For calls whose anchors say nothing of the NativeCalls' ends, as in 3.9: gives them those of the evaluator's frames.
 * Calls that share an anchor other than 0 share a frame. `are_whole` says that both lists reach their roots. */
void python_calls_anchor_by_count(GArray *calls, const GArray *natives, bool are_whole);

/* Sets each call's depth. One with no anchor, or with one past the native frames, goes outside them all. Returns
 * how many native frames to keep: unless the calls `are_whole`, those outside them are not their direct callers. */
guint python_calls_place(GArray *calls, const GArray *natives, bool are_whole);
