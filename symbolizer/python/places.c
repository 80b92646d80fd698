#include "symbolizer/python/places.h"

/* The evaluator's innermost frame may have no call yet, so they pair from the root where there is one. */
void python_calls_anchor_by_count(GArray *calls, const GArray *natives, bool are_whole)
{
    uint64_t anchor = 0, last_own = 0;
    guint next = 0;
    for (guint i = 0; i < calls->len; i++) {
        PythonCall *call = &g_array_index(calls, PythonCall, are_whole ? calls->len - 1 - i : i);
        bool is_paired = call->anchor && call->anchor == last_own;
        anchor = is_paired || are_whole ? anchor : 0;
        for (; !is_paired && next < natives->len; next++) {
            const NativeCall *native = &g_array_index(natives, NativeCall, are_whole ? natives->len - 1 - next : next);
            is_paired = native->is_evaluator;
            anchor = is_paired ? native->end - 1 : anchor;
        }
        last_own = call->anchor;
        call->anchor = anchor;
    }
}

static bool runs(const NativeCall *native, const PythonCall *call)
{
    return call->anchor == PYTHON_ANCHOR_CUT_OFF ? native->is_evaluator : call->anchor && native->end > call->anchor;
}

guint python_calls_place(GArray *calls, const GArray *natives, bool are_whole)
{
    guint depth = MIN(1, natives->len);
    for (guint i = 0; i < calls->len; i++) {
        PythonCall *call = &g_array_index(calls, PythonCall, i);
        if (i > 0 && call->anchor == PYTHON_ANCHOR_CUT_OFF && call[-1].anchor != call->anchor)
            depth = MIN(depth + 1, natives->len);
        while (depth < natives->len && !runs(&g_array_index(natives, NativeCall, depth - 1), call))
            depth++;
        call->depth = depth;
    }
    return are_whole || calls->len == 0 ? natives->len : depth;
}
