/* Intervals for the change between two series of runs, and the schedule that keeps them valid under repeated looks. */
#pragma once
#include <stdbool.h>

/* The chance, in a whole comparison, that an interval misses the truth. */
#define TOTAL_ALPHA 0.05

enum { LAST_LOOK = 40 };

typedef struct {
    const double *values;
    unsigned count;
} Series;

/* The truth lies within `margin` of `change`. The margin is NAN where a side has one run. */
typedef struct {
    double change, margin;
} Estimate;

/* The t that Student's distribution exceeds, in either direction, with probability `alpha`. */
double student_t_critical(double alpha, double degrees_of_freedom);

double series_mean(Series series);

/* Of mean(b) - mean(a): by the paired t-test, for which the counts must be equal, or else by Welch's. A pair's
 * standard deviation is taken as at least `resolution`, since a few coarse readings can agree by chance. */
Estimate estimate_change(Series a, Series b, bool paired, double alpha, double resolution);

bool estimate_is_significant(Estimate estimate);

/* The part of TOTAL_ALPHA that a look after that many pairs may spend, or 0 if no look is due. */
double look_alpha(unsigned pairs);

/* The part of TOTAL_ALPHA that is left for a last look, whose time was not chosen by its result. */
double last_look_alpha(unsigned pairs);
