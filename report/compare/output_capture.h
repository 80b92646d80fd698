/* One run's output, in bounded memory. A long output keeps its first megabytes and last lines. Between them is one
 * line, the gap, with a checksum of the rest. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *start, *end;
} Span;

typedef struct {
    GString *text;
    GArray *line_ends; /* guint offsets in `text` */
    uint64_t bytes;
    bool has_gap;
    guint gap_line;

    /* private */
    guint *head_lines;
    GString *pending;
    GChecksum *checksum;
    uint64_t dropped_bytes, dropped_newlines;
    bool head_ends_within_line;
} OutputCapture;

/* Captures that are to be compared share `head_lines`, at first 0, so that their gaps start at the same line. */
OutputCapture *output_capture_create(guint *head_lines);
void output_capture_destroy(OutputCapture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputCapture, output_capture_destroy)

void output_capture_add(OutputCapture *capture, const char *bytes, size_t size);
void output_capture_finish(OutputCapture *capture);

/* Once finished: a kept line with its newline, by index from 0; and its number in the whole output, from 1. */
Span output_capture_line(const OutputCapture *capture, guint index);
uint64_t output_capture_line_number(const OutputCapture *capture, guint index);
