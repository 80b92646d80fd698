/* The difference between two sides' outputs, less what varies between the runs of both, and times that vary. Its text
 * is fit to show. */
#pragma once
#include "report/compare/output_history.h"

typedef struct {
    char *name;
    uint64_t a_bytes;
    bool differs;
    bool is_binary;           /* If so, only `first_byte` is given, and no lines or numbers. */
    bool has_gap, gap_varies; /* Of an output too long to keep. */
    unsigned differing_lines, varying_lines;
    bool is_ragged; /* The number of lines varies, and those that come and go are left out. */

    /* The first difference, counted from 1. If it is in the gap, these give the gap's start. */
    uint64_t first_line, first_byte;
    bool first_is_in_gap;
    char *a_text, *b_text; /* The line, or the part of it around `column`; NULL past the end of that output. */
    unsigned column;       /* In characters of those texts, from 0. */

    bool a_alone_varies, b_alone_varies; /* The first differing line varies on this side only. */

    /* Of the lines left out for varying, the one that differs most relative to its variation. NULL if all are equal. */
    char *a_left_out, *b_left_out;
    uint64_t left_out_line;
    bool only_times_vary;

    /* Of the lines that differ only in numbers; `a_number` is NULL if there are none. */
    bool only_numbers_differ;
    double largest_relative_difference;
    uint64_t largest_line;
    char *a_number, *b_number;
} OutputDifference;

/* Both must have a run. */
OutputDifference *output_difference_create(const OutputHistory *a, const OutputHistory *b);
void output_difference_destroy(OutputDifference *difference);

static inline bool output_difference_is_partial(const OutputDifference *difference)
{
    return difference->varying_lines || difference->is_ragged || difference->gap_varies;
}
