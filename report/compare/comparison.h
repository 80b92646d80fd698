/* One side against the first: is it faster, where, why, and is its answer the same? */
#pragma once
#include "report/compare/flags.h"
#include "report/compare/output_difference.h"

/* Smaller rows are not tested, so that they do not blunt the tests of those that matter. */
#define LEAST_TESTED_SHARE 0.02

typedef enum { VERDICT_UNCLEAR, VERDICT_FASTER, VERDICT_SLOWER } Verdict;

/* What is not known is NAN: the ratio if a run took no such time, and the interval if a side has one run. */
typedef struct {
    double a_seconds, b_seconds; /* Geometric means, where there is a ratio. */
    double ratio, low, high;     /* B over A. */
    double smallest_change;      /* The least ratio, less 1, that would have been called slower. */
    Verdict verdict;
} TimeRatio;

typedef struct {
    const Side *a, *b;
    char b_name[2];
    bool is_paired, has_verdict;
    TimeRatio times[TIME_COUNT];
    GPtrArray *matches; /* Those with time, largest change first. */
    double row_seconds; /* The sum of the rows, on the side where it is greater. */
    bool has_few_samples;
    FlagChanges flags;
    GPtrArray *warnings; /* char * */

    GPtrArray *outputs;
    char *a_ending, *b_ending; /* Such as "exit 0"; empty if not known. */
    bool endings_differ;
} Comparison;

/* Borrows the sides, each of which has a run. `number` is 1 for B. Each time's interval misses with probability
 * `alpha`, and so does any of the functions'. */
Comparison *comparison_create(const Side *a, const Side *b, unsigned number, double alpha);
void comparison_destroy(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_destroy)

/* Whether more runs would add little: the times and the large functions are each known closely, or closely enough for
 * the size of their change. `limit` is a ratio of wall times that the interval must be clear of, or NAN. */
bool comparison_is_settled(const Comparison *comparison, double limit);

bool comparison_is_slower_than(const Comparison *comparison, double limit);
bool comparison_output_differs(const Comparison *comparison);

const char *verdict_name(Verdict verdict);
const char *time_name(TimeKind kind);
