/* gpprof's end of the count area: it turns what the hooks have counted into rows. Not thread-safe. */
#pragma once
#include "sampler/sink/sample_sink.h"

typedef struct HookCounts HookCounts;

/* NULL, with errno set, if the area cannot be made. */
HookCounts *hook_counts_create(SamplerOutput output);
void hook_counts_destroy(HookCounts *counts);

/* The value for COUNT_AREA_VARIABLE. The caller frees it. */
char *hook_counts_address(const HookCounts *counts);

/* Finds the files and threads of new records. Call it often, while those files and threads exist. */
void hook_counts_poll(HookCounts *counts);

/* Whether no process has counted anything. */
bool hook_counts_is_empty(const HookCounts *counts);

/* These drop or save the calls that were made since either function was last called. */
void hook_counts_skip(HookCounts *counts);
void hook_counts_save(HookCounts *counts);

/* Saves the rest, and marks the rows if calls were lost. */
void hook_counts_finish(HookCounts *counts);
