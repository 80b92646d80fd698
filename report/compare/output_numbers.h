/* Two lines of output, read side by side as text and the numbers within it. */
#pragma once
#include "report/compare/output_capture.h"

typedef struct {
    Span a, b;
    bool is_time; /* By the words around it: a time, a rate or a clock's reading. */
    /* |a - b| / max(|a|, |b|); INFINITY if they differ and either is not finite. */
    double relative_difference;
} NumberPair;

static inline bool spans_equal(Span a, Span b)
{
    return a.end - a.start == b.end - b.start && memcmp(a.start, b.start, a.end - a.start) == 0;
}

/* Whether the lines are the same but for their numbers, and the spaces that pad them. */
bool lines_have_same_text(Span a, Span b);

/* Equal for lines that are the same but for their numbers. */
uint64_t line_text_hash(Span line);

bool line_has_time(Span line);

/* Moves two lines with the same text past the next numbers that are written differently. False if there are none. */
bool lines_next_unlike_numbers(Span *a, Span *b, NumberPair *pair);
