/* The formats of `gpprof report`, and what each needs. */
#pragma once
#include "cli/command_line.h"
#include "report/text/writers.h"

typedef struct {
    const char *name;
    bool needs_timeline; /* Profiles come with their single operations. */
    bool needs_lines;    /* The analysis has line times. */
    bool is_binary;      /* It is not written to a terminal. */
    bool lacks_notices;  /* What the reader must know goes to stderr. */

    /* A format has either this... */
    void (*write)(const Analysis *analysis, FILE *out);

    /* ...or all of these, to keep what the analysis does not. `finish` is false after a message. */
    void *(*create)(Analysis *analysis);
    bool (*finish)(void *state);
    void (*write_state)(void *state, FILE *out);
    void (*destroy)(void *state);
} ReportFormat;

const ReportFormat *report_format_default(void);

/* False after a message. */
bool report_format_parse(const Option *option, const char *name, const ReportFormat **format);
