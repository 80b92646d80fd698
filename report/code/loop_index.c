#include "report/code/loop_index.h"

#include "symbolizer/elf/range_index.h"

static void add_lines(const Profile *profile, MachineLoop *loops)
{
    PROFILE_FOR_EACH (LoopLinesRow, row, profile, TABLE_LOOP_LINES) {
        MachineLoop *loop = &loops[row->loop];
        LocationSpan span = profile_frame_locations(profile, loop->row->frame);
        loop->location = span.first + span.count - 1 - MIN(row->level, span.count - 1);
        loop->first_line = loop->location->source ? row->first_line : 0;
        loop->last_line = loop->first_line ? MAX(row->first_line, row->last_line) : 0;
        loop->test_line = row->test_line;
    }
}

LoopIndex loop_index_of(Pool *pool, const Profile *profile)
{
    LoopIndex index = {POOL_NEW(pool, MachineLoop, profile_count(profile, TABLE_LOOP) + 1),
                       POOL_NEW(pool, const MachineLoop *, profile_count(profile, TABLE_FRAME) + 1)};
    PROFILE_FOR_EACH (LoopRow, row, profile, TABLE_LOOP)
        index.loops[row->id] = (MachineLoop){row, row->parent ? &index.loops[row->parent] : NULL,
                                             profile_frame_outermost(profile, row->frame), .address = UINT64_MAX};
    add_lines(profile, index.loops);

    g_autofree RangeIndex **by_module = g_new0(RangeIndex *, profile_count(profile, TABLE_MODULE) + 1);
    /* Backwards, so that of two loops with the same range the inner one is found. */
    for (ProfileId id = profile_count(profile, TABLE_LOOP_RANGE); id > 0; id--) {
        const LoopRangeRow *range = profile_row(profile, TABLE_LOOP_RANGE, id);
        MachineLoop *loop = &index.loops[range->loop];
        RangeIndex **ranges = &by_module[profile_frame(profile, loop->row->frame)->module];
        *ranges = *ranges ? *ranges : POOL_OWN(pool, range_index_create(), range_index_destroy);
        range_index_add(*ranges, range->address, range->end_address, range->loop);
        loop->address = MIN(loop->address, range->address);
        loop->end_address = MAX(loop->end_address, range->end_address);
    }
    PROFILE_FOR_EACH (FrameRow, frame, profile, TABLE_FRAME) {
        RangeIndex *ranges = by_module[frame->module];
        const IndexedRange *range = ranges ? range_index_find(ranges, frame->address) : NULL;
        index.by_frame[frame->id] = range ? &index.loops[range->value] : NULL;
    }
    return index;
}
