/* Ranges: the stretches of time that a program names, as with NVTX. Each becomes a row of the range table, and a label
 * frame at the root of the stacks that its thread has meanwhile. */
#pragma once
#include "gpu/join/stream.h"

/* Further names share one label. */
enum { RANGE_MAX_NAMES = 10000 };

typedef struct Ranges Ranges;

/* `ended` gets each range's row. */
Ranges *ranges_create(ProfileBuilder *builder, void (*ended)(void *context, RangeRow row), void *context);
void ranges_destroy(Ranges *ranges);

/* False if the range is left out, since its thread has RANGE_MAX_DEPTH open. */
bool ranges_begin(Ranges *ranges, const Stream *stream, const RangeRecord *record);
void ranges_end(Ranges *ranges, const Stream *stream, const RangeRecord *record);

/* Ends the ranges that a process has left open. */
void ranges_end_all(Ranges *ranges, const Stream *stream, uint64_t time_ns);

bool ranges_have_begun(const Ranges *ranges);

/* `stack`, beneath the ranges that the thread was in at that time. */
ProfileId ranges_enclose(Ranges *ranges, ProfileId thread, uint64_t time_ns, ProfileId stack);

/* As ranges_enclose, for a call that launches or awaits GPU work. If only one thread marks a program's steps, other
 * threads launch on its behalf, as in PyTorch's backward pass, so its ranges cover their calls too. */
ProfileId ranges_enclose_call(Ranges *ranges, const Stream *stream, ProfileId thread, uint64_t time_ns,
                              ProfileId stack);

/* Times before this will seldom be asked for again, so they may be forgotten. */
void ranges_forget(Ranges *ranges, uint64_t before_ns);
