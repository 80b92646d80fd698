/* The command line of `gpprof` and `gpprof record`. Strings are borrowed from it. */
#pragma once
#include "cli/command_line.h"
#include "sampler/sampler.h"

enum { MAX_COUNTED = 64 };

typedef struct {
    char **program; /* NULL with a `pid`. */
    unsigned pid;
    uint64_t delay_ns, duration_ns; /* 0 unless given. */
    const char *output;             /* NULL unless given. */
    SamplerKind sampler;
    unsigned frequency_hz; /* 0 unless given. */
    const char *gpu_mode, *gpu_period, *gpu_drain, *cupti, *gpu_records;
    const char *hooks;
    char *counted[MAX_COUNTED + 1]; /* Ended by NULL. */
    bool wall, gpu_faults, program_sets_window;
} RecordOptions;

extern const CommandLine RECORD_LINE;

/* False after a message. It exits for --help and --version. */
bool record_options_parse(int argc, char **argv, RecordOptions *options);
