/* The command line of `gpprof report`. */
#pragma once
#include "cli/command_line.h"
#include "cli/report/formats.h"

typedef struct {
    const char *output;
    const ReportFormat *format;
    TextChoices text;
    SourceMap *source_map;
    bool mangled;
    bool is_second_reading; /* What there is to say of the operands has been said. */
    char **paths;           /* Ended by NULL; borrowed. */
} ReportOptions;

/* Sets the sides, filter and grouping of `analysis`. False after a message; either way `options` must be cleared. */
bool report_options_parse(int argc, char **argv, OptionExplainer *explain, ReportOptions *options, Analysis *analysis);
void report_options_clear(ReportOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportOptions, report_options_clear)
