/* The command line of `gpprof compare`. */
#pragma once
#include "report/compare/writers.h"

enum { MOST_SIDES = 26 };

typedef struct {
    char **operands; /* Two or more, ending with NULL. */
    unsigned runs;   /* 0 for as many as it takes. */
    double max_seconds;
    double slower_limit; /* The ratio of --fail-if-slower, or NAN. */
    const char *metric, *input;
    GPtrArray *files;        /* Of --check-file. */
    GPtrArray *record_words; /* Options for each recording. */
    bool ignore_failure;
    void (*writer)(const CompareReport *report, FILE *out);
} CompareOptions;

/* Prints the reason if it returns false. */
bool compare_options_parse(int argc, char **argv, CompareOptions *options);
void compare_options_clear(CompareOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CompareOptions, compare_options_clear)
