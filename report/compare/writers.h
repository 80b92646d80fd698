/* The output formats of gpprof-compare(1). The caller checks `out` for errors. */
#pragma once
#include <stdio.h>

#include "report/compare/comparison.h"

/* Why no more runs were made. */
typedef enum { STOP_SAVED, STOP_COUNT, STOP_SETTLED, STOP_RUN_LIMIT, STOP_TIME_LIMIT, STOP_INTERRUPTED } StopReason;

typedef struct {
    GPtrArray *comparisons; /* At least one, all of the same A. */
    StopReason stop;
    int width; /* To fit the text to. */
} CompareReport;

void write_comparison_text(const CompareReport *report, FILE *out);
void write_comparison_json(const CompareReport *report, FILE *out);
void write_comparison_csv(const CompareReport *report, FILE *out);

/* The sides must have kept their paths. */
void write_comparison_html(const CompareReport *report, FILE *out);

/* One item of the JSON's `comparisons`, which the HTML page has too, as a new reference. */
struct json_t *comparison_json(const Comparison *comparison);
