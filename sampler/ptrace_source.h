/* What only a source from ptrace_source_create can be asked. */
#pragma once
#include "sampler/sample_source.h"

/* Tells the sink at once of threads and processes that have started, which a round would find late or never. */
void ptrace_source_find_new_threads(SampleSource *source);
