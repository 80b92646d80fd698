/* The command line of `gpprof report`. */
#pragma once
#include "cli/report_formats.h"

typedef struct {
    const char *output;
    const ReportFormat *format;
    bool help;
    char **paths; /* Ended by NULL; borrowed. */
} ReportOptions;

/* Sets the sides, filter and grouping of `analysis`. False after a message. */
bool report_options_parse(int argc, char **argv, ReportOptions *options, Analysis *analysis);
void report_options_print_help(void);
