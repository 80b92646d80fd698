/* The command line of `gpprof` and `gpprof record`. Strings are borrowed from it. */
#pragma once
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
    bool wall, program_sets_window, help, version;
} RecordOptions;

/* False after a message. */
bool record_options_parse(int argc, char **argv, RecordOptions *options);

/* For any command. False after a message that names `what`. */
bool option_parse_number(const char *what, const char *text, unsigned least, unsigned most, unsigned *number);
bool option_parse_seconds(const char *option, const char *text, double least, uint64_t *ns);
bool option_parse_frequency(const char *text, unsigned *hz);
bool option_parse_sampler(const char *text, SamplerKind *kind);
