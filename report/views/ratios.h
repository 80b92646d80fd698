/* Derived columns: one metric over another, offered where a report has both. */
#pragma once
#include "report/tree/function_table.h"

typedef struct {
    const char *head;  /* Of a column of text. */
    const char *words; /* For sentences. */
    const char *key;   /* For programs. */
    const Metric *numerator, *denominator;
} Ratio;

/* Ratios, of metrics that every profile has. The caller frees the array. */
GArray *ratios_list(const Metrics *metrics);

/* Over the whole runs, as counted; not finite if there is nothing to divide by. */
double ratio_of_run(const Ratio *ratio);

/* Of the function's self values; NAN if the samples are too few, or too unevenly lost, for it to mean anything. */
double ratio_of_function(const Ratio *ratio, const Function *function);
