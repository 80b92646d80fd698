/* Turns unwound stacks into a profile's frame, stack and sample rows. Not thread-safe.
 *
 * Returning leaves a stack's frames in place, so a read past the copy is trusted only if it came promptly. Any other
 * sample takes the callers that such a read found above the same calls. It waits briefly for one if need be, so sample
 * rows are not quite in order of time. */
#pragma once
#include "profile/builder.h"
#include "sampler/unwinder.h"

typedef struct SampleRows SampleRows;

SampleRows *sample_rows_create(ProfileBuilder *builder);

/* Samples that still wait are added as truncated. */
void sample_rows_destroy(SampleRows *rows);

/* Adds `row` with `stack`, and beneath that the frame `label` unless it is 0. */
void sample_rows_add(SampleRows *rows, SampleRow row, uint32_t pid, const UnwoundStack *stack, ProfileId label);

/* The row of such a stack alone. */
ProfileId sample_rows_stack(SampleRows *rows, const UnwoundStack *stack, ProfileId label);

/* Adds the waiting samples whose callers have been seen since, or that have waited long enough. */
void sample_rows_retry(SampleRows *rows);
