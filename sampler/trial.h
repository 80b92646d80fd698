/* Tries a sampler for real. */
#pragma once
#include "sampler/sampler.h"

/* Samples a busy shell, in a process of its own. NULL once that gives a sample; else why not, for the caller to free.
 */
char *doctor_sample_take(SamplerKind kind);
