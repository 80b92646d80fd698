/* The command line of `gpprof top`. */
#pragma once
#include "sampler/sampler.h"

typedef struct {
    unsigned pid;        /* 0 for the whole machine. */
    unsigned iterations; /* 0 for no end. */
    uint64_t interval_ns;
    SamplerKind sampler;
    unsigned frequency_hz; /* 0 unless given. */
} TopOptions;

/* False after a message. */
bool top_options_parse(int argc, char **argv, TopOptions *options);
