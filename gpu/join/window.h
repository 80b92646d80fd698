/* The part of a run whose GPU work is kept. */
#pragma once
#include <stdbool.h>

#include "gpu/agent/records.h"
#include "profile/profile.h"

/* A time that the program has yet to set. */
#define WINDOW_NOT_YET ((uint64_t)INT64_MAX)

/* All zero keeps everything. */
typedef struct {
    TimeWindow times;
    bool set_by_program;
} Window;

/* Takes a RECORD_PROFILER_START or RECORD_PROFILER_STOP. False if it changes nothing. */
bool window_take_mark(Window *window, RecordType mark, uint64_t time_ns);

/* False if nothing of the interval is left. Times that are not valid stay as they are. */
bool window_clip(const Window *window, uint64_t *start_ns, uint64_t *end_ns);

/* Whether sums that arrive now, which have no times of their own, belong in the window. */
bool window_takes_sums(const Window *window);
