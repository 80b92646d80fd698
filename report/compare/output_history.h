/* What one side wrote to one stream: its first run's output, and which parts of that vary from run to run. */
#pragma once
#include "report/compare/output_capture.h"

typedef struct {
    char *name;
    OutputCapture *first; /* NULL until a run is added. */
    unsigned runs;
    /* If the number of lines varies (`is_ragged`), only the first `steady_head` lines align. */
    bool is_ragged;
    guint steady_head, fewest_lines;

    /* private */
    float *spreads;       /* By offset in the text. */
    GHashTable *variants; /* From a line's start to a GString. */
    size_t variant_bytes;
    GHashTable *loose_texts; /* Of line_text_hash. */
} OutputHistory;

OutputHistory *output_history_create(const char *name);
void output_history_destroy(OutputHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputHistory, output_history_destroy)

/* Takes the finished `capture`. */
void output_history_add(OutputHistory *history, OutputCapture *capture);

typedef enum { LINE_STEADY, LINE_VARIES_IN_TIMES, LINE_VARIES_IN_NUMBERS, LINE_VARIES_IN_TEXT } LineVariation;

/* `line` and `number` are of the first run. A spread is a number's greatest relative difference in a later run. */
LineVariation output_history_line_variation(const OutputHistory *history, Span line);
double output_history_number_spread(const OutputHistory *history, Span number);

/* A later run's form of a first run's line, which differs in more than times; or `line` itself if none was kept. */
Span output_history_variant(const OutputHistory *history, Span line);

/* Whether some runs have more lines with this text, numbers aside, than others. It may be a line of any output. */
bool output_history_is_loose(const OutputHistory *history, Span line);

/* The number of lines with each line_text_hash. */
GHashTable *output_count_texts(const OutputCapture *capture);
