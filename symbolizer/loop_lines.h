/* The function and the lines that a machine loop comes from. Debug information does not list loops, so they are judged
 * from the lines of addresses that are spread over the loop's code. */
#pragma once
#include "profile/profile.h"
#include "symbolizer/remote_names.h"

/* `ranges` are the loop's `count` rows, and `test` is the address of its frame. Leaves `id` and `loop` 0. */
LoopLinesRow loop_lines_find(RemoteNames *names, const LoopRangeRow *ranges, size_t count, uint64_t test);
