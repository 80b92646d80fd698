/* The options of `gpprof report`, and its --help. */
#pragma once
#include "cli/command_line.h"
#include "report/tree/filter.h"

enum {
    FORMAT = FIRST_LONG_OPTION,
    METRIC,
    BY,
    OWN_CODE,
    NO_INLINE,
    NATIVE,
    DEMANGLE,
    NO_DEMANGLE,
    PEAK_GFLOPS,
    PEAK_BANDWIDTH,
    LOOPS,
    TOP_DOWN,
    BOTTOM_UP,
    INSTRUCTIONS,
    CUTOFF,
    SOURCE_MAP,
    FROM,
    TO,
    HOST_ONLY,
    GPU_ONLY,
    KEEP, /* KEEP and IGNORE come last: an option's id is one of them plus a FilterKind. */
    IGNORE = KEEP + FILTER_KINDS
};

extern const CommandLine REPORT_LINE;
