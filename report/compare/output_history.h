/* What one side wrote to one stream: its first run's output, and which parts of that vary from run to run. */
#pragma once
#include "report/compare/output_capture.h"

typedef struct {
    char *name;
    OutputCapture *first; /* NULL until a run is added. */
    unsigned runs;
    /* If the number of lines varies, only so many from the start and from the end line up. */
    bool is_ragged;
    guint steady_head, steady_tail;

    float *spreads; /* private: by offset in the text */
} OutputHistory;

OutputHistory *output_history_create(const char *name);
void output_history_destroy(OutputHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputHistory, output_history_destroy)

/* Takes the finished `capture`. */
void output_history_add(OutputHistory *history, OutputCapture *capture);

typedef enum { LINE_STEADY, LINE_VARIES_IN_NUMBERS, LINE_VARIES_IN_TEXT } LineVariation;

/* These take a part of the first run's text. The spread is its greatest relative difference in a later run. */
LineVariation output_history_line_variation(const OutputHistory *history, Span line);
double output_history_number_spread(const OutputHistory *history, Span number);
