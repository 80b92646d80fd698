/* Reads the values of options. Each function is false after a message that names the option. */
#pragma once
#include "cli/command_line.h"
#include "sampler/perf/event_kinds.h"
#include "sampler/sampler.h"

bool option_parse_count(const Option *option, const char *text, unsigned least, unsigned most, unsigned *count);

typedef struct {
    double least, most;
    const char *unit;        /* It may follow the number. */
    const char *description; /* What the value "must be". */
} RealRange;

bool option_parse_real(const Option *option, const char *text, RealRange range, double *number);
bool option_parse_seconds(const Option *option, const char *text, double least, uint64_t *ns);

/* `choices` is as "a, b, c". `position`, which may be NULL, counts from 0. */
bool option_parse_choice(const Option *option, const char *text, const char *choices, unsigned *position);

bool option_parse_path(const Option *option, const char *text, const char **path);
bool option_parse_readable(const Option *option, const char *text, const char **path);

/* For the -o of a result, in which "-" is standard output and gives NULL. */
bool option_parse_result_path(const Option *option, const char *text, const char **path);

/* Options that several commands share: their entries for a table, and their parsers. */
#define FREQUENCY_OPTION                                                                                               \
    {                                                                                                                  \
        'F', "frequency", "HZ", "host samples per second of CPU time\n(997; 250 by timer, 199 through ptrace)"         \
    }
#define SAMPLER_OPTION(id)                                                                                             \
    {                                                                                                                  \
        id, "sampler", "KIND",                                                                                         \
            "how to sample: auto, perf, timer or ptrace\nauto takes the timer where perf_event is refused;\nptrace "   \
            "stops threads, which can harm a program"                                                                  \
    }
#define EVENT_OPTION(id)                                                                                               \
    {                                                                                                                  \
        id, "event", "NAME", "also sample an event, such as page-faults or\ncycles; gpprof doctor lists them"          \
    }

bool option_parse_frequency(const char *text, unsigned *hz);
bool option_parse_sampler(const Option *option, const char *text, SamplerKind *kind);

/* Adds the events that `text` names, between commas, to a list that ends with NULL and has room for MAX_EVENTS. */
bool option_parse_events(const char *text, const PerfEventKind **events);

/* The name of the metric that `text` means: an event may be named in any way that --event takes. */
const char *option_parse_metric(const char *text);
