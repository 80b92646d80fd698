#include "base/statistics.h"

#include <glib.h>
#include <math.h>

/* The alphas sum to TOTAL_ALPHA. Early looks get less, since they are there for changes that are plain anyway. */
static const struct {
    unsigned pairs;
    double alpha;
} LOOKS[] = {{5, 0.005}, {10, 0.01}, {20, 0.015}, {LAST_LOOK, 0.02}};

/* The regularised incomplete beta function, by its continued fraction, which is evaluated from the far end. */
static double incomplete_beta(double x, double a, double b)
{
    enum { DEPTH = 200 };
    bool mirrored = x > (a + 1) / (a + b + 2); /* There the fraction would converge slowly. */
    double p = mirrored ? b : a, q = mirrored ? a : b, y = mirrored ? 1 - x : x;
    double rest = 0;
    for (int m = DEPTH; m >= 0; m--) {
        rest = -(p + m) * (p + q + m) * y / ((p + 2 * m) * (p + 2 * m + 1)) / (1 + rest);
        if (m > 0)
            rest = m * (q - m) * y / ((p + 2 * m - 1) * (p + 2 * m)) / (1 + rest);
    }
    double value = exp(lgamma(p + q) - lgamma(p) - lgamma(q) + p * log(y) + q * log1p(-y)) / p / (1 + rest);
    return mirrored ? 1 - value : value;
}

double student_t_critical(double alpha, double degrees_of_freedom)
{
    enum { HALVINGS = 40 };
    double low = 1e-3, high = 1e9;
    for (int i = 0; i < HALVINGS; i++) {
        double t = sqrt(low * high);
        double tails = incomplete_beta(degrees_of_freedom / (degrees_of_freedom + t * t), degrees_of_freedom / 2, 0.5);
        *(tails > alpha ? &low : &high) = t;
    }
    return high;
}

double series_mean(Series series)
{
    double sum = 0;
    for (unsigned i = 0; i < series.count; i++)
        sum += series.values[i];
    return sum / series.count;
}

/* The variance of the series' mean. */
static double squared_error(Series series, double least_variance)
{
    double mean = series_mean(series), squares = 0;
    for (unsigned i = 0; i < series.count; i++)
        squares += pow(series.values[i] - mean, 2);
    return fmax(squares / (series.count - 1), least_variance) / series.count;
}

Estimate estimate_change(Series a, Series b, bool paired, double alpha, double resolution)
{
    Estimate estimate = {series_mean(b) - series_mean(a), NAN};
    if (a.count < 2 || b.count < 2)
        return estimate;

    double least_variance = fmax(resolution * resolution, 1e-24), variance, degrees_of_freedom;
    if (paired) {
        g_autofree double *differences = g_new(double, a.count);
        for (unsigned i = 0; i < a.count; i++)
            differences[i] = b.values[i] - a.values[i];
        variance = squared_error((Series){differences, a.count}, least_variance);
        degrees_of_freedom = a.count - 1;
    } else {
        double of_a = squared_error(a, least_variance / 2), of_b = squared_error(b, least_variance / 2);
        variance = of_a + of_b;
        degrees_of_freedom = variance * variance / (of_a * of_a / (a.count - 1) + of_b * of_b / (b.count - 1));
    }
    estimate.margin = student_t_critical(alpha, degrees_of_freedom) * sqrt(variance);
    return estimate;
}

bool estimate_is_significant(Estimate estimate)
{
    return fabs(estimate.change) > estimate.margin;
}

double look_alpha(unsigned pairs)
{
    for (size_t i = 0; i < G_N_ELEMENTS(LOOKS); i++)
        if (LOOKS[i].pairs == pairs)
            return LOOKS[i].alpha;
    return 0;
}

double last_look_alpha(unsigned pairs)
{
    double left = TOTAL_ALPHA;
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(LOOKS) && LOOKS[i].pairs < pairs; i++)
        left -= LOOKS[i].alpha;
    return left;
}
