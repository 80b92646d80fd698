#include "sampler/sample_source.h"

SampleSource *ptrace_source_create(SampleTarget target, SampleSink *sink, GError **error)
{
    (void)target, (void)sink;
    g_set_error(error, SAMPLER_ERROR, 0, "there is no ptrace sampler yet");
    return NULL;
}
