#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>

#include "base/statistics.h"

TestSuite(compare_statistics, .timeout = 120);

Test(compare_statistics, critical_values_are_those_of_the_tables)
{
    static const double table[][3] = {{0.05, 1, 12.706},  {0.05, 2, 4.303},   {0.05, 4, 2.776},    {0.05, 30, 2.042},
                                      {0.01, 1, 63.657},  {0.01, 9, 3.250},   {0.02, 39, 2.426},   {0.002, 4, 7.173},
                                      {0.002, 19, 3.579}, {0.05, 100, 1.984}, {0.05, 9999, 1.960}, {0.2, 10, 1.372}};
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        cr_expect_float_eq(student_t_critical(table[i][0], table[i][1]), table[i][2], 0.0006, "row %zu", i);
}

/* Student's own data of 1908, on hours of sleep under two drugs, and the intervals that R's t.test gives for them. */
static const Series FIRST_DRUG = {(const double[]){0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0}, 10};
static const Series SECOND_DRUG = {(const double[]){1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4}, 10};

Test(compare_statistics, pairing_finds_what_welchs_test_cannot)
{
    Estimate paired = estimate_change(FIRST_DRUG, SECOND_DRUG, true, 0.05, 0);
    cr_expect_float_eq(paired.change - paired.margin, 0.7001142, 1e-6);
    cr_expect_float_eq(paired.change + paired.margin, 2.4598858, 1e-6);
    cr_expect(estimate_is_significant(paired));

    Estimate unpaired = estimate_change(FIRST_DRUG, SECOND_DRUG, false, 0.05, 0);
    cr_expect_float_eq(unpaired.change - unpaired.margin, -0.2054832, 1e-6);
    cr_expect_float_eq(unpaired.change + unpaired.margin, 3.3654832, 1e-6);
    cr_expect_not(estimate_is_significant(unpaired));
}

Test(compare_statistics, one_run_or_one_tick_proves_nothing)
{
    cr_expect_not(estimate_is_significant(estimate_change((Series){(double[]){100}, 1}, SECOND_DRUG, false, 0.05, 0)));
    Series before = {(double[]){4, 4, 4, 4, 4}, 5}, after = {(double[]){5, 5, 5, 5, 5}, 5};
    cr_expect_not(estimate_is_significant(estimate_change(before, after, true, 0.05, 1)));
    cr_expect(estimate_is_significant(estimate_change(before, after, true, 0.05, 0.1)));
}

Test(compare_statistics, the_looks_spend_the_whole_alpha_wherever_they_end)
{
    double spent = 0;
    for (unsigned pairs = 1; pairs <= LAST_LOOK; pairs++) {
        cr_expect_float_eq(spent + last_look_alpha(pairs), TOTAL_ALPHA, 1e-12);
        spent += look_alpha(pairs);
    }
    cr_expect_float_eq(spent, TOTAL_ALPHA, 1e-12);
}

/* Noise of 5%, and one run in twenty disturbed by up to 50%. */
static double noisy_logarithm(GRand *random)
{
    double normal = sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
    return 0.05 * normal + (g_rand_double(random) < 0.05 ? log1p(0.5 * g_rand_double(random)) : 0);
}

/* The share of trials that any look calls significant. */
static double rate_of_verdicts(double change, bool corrected, unsigned trials)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned verdicts = 0;
    for (unsigned trial = 0; trial < trials; trial++) {
        double a[LAST_LOOK], b[LAST_LOOK];
        bool seen = false;
        for (unsigned pairs = 1; pairs <= LAST_LOOK && !seen; pairs++) {
            a[pairs - 1] = noisy_logarithm(random);
            b[pairs - 1] = noisy_logarithm(random) + change;
            seen = look_alpha(pairs) > 0 &&
                   estimate_is_significant(estimate_change((Series){a, pairs}, (Series){b, pairs}, true,
                                                           corrected ? look_alpha(pairs) : TOTAL_ALPHA, 0));
        }
        verdicts += seen;
    }
    return (double)verdicts / trials;
}

Test(compare_statistics, looking_repeatedly_does_not_inflate_false_verdicts)
{
    cr_expect_leq(rate_of_verdicts(0, true, 1500), TOTAL_ALPHA);
    cr_expect_gt(rate_of_verdicts(0, false, 500), 2 * TOTAL_ALPHA);
    cr_expect_gt(rate_of_verdicts(log(1.1), true, 200), 0.95);
}
