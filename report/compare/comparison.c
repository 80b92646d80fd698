#include "report/compare/comparison.h"

#include <math.h>

#include "report/compare/reasons.h"
#include "report/compare/warnings.h"

enum { LEAST_SAMPLES = 50 };

/* Shares of the time: to which it need be known, and from which a function is large. */
static const double CLOSE_ENOUGH = 0.02, LARGE_SHARE = 0.05;

static Series series_of(const GArray *values)
{
    return (Series){(const double *)(void *)values->data, values->len};
}

/* NULL if a value has none. */
static GArray *logarithms_of(const GArray *values)
{
    g_autoptr(GArray) logarithms = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < values->len; i++) {
        double logarithm = log(g_array_index(values, double, i));
        if (!isfinite(logarithm))
            return NULL;
        g_array_append_val(logarithms, logarithm);
    }
    return g_steal_pointer(&logarithms);
}

static TimeRatio time_ratio(const Comparison *comparison, TimeKind kind, double alpha)
{
    const GArray *a = comparison->a->seconds[kind], *b = comparison->b->seconds[kind];
    g_autoptr(GArray) a_logs = logarithms_of(a), b_logs = logarithms_of(b);
    if (!a_logs || !b_logs)
        return (TimeRatio){series_mean(series_of(a)), series_mean(series_of(b)), NAN, NAN, NAN, NAN, VERDICT_UNCLEAR};

    Estimate estimate = estimate_change(series_of(a_logs), series_of(b_logs), comparison->is_paired, alpha, 0);
    TimeRatio time = {.a_seconds = exp(series_mean(series_of(a_logs))),
                      .b_seconds = exp(series_mean(series_of(b_logs))),
                      .ratio = exp(estimate.change),
                      .low = exp(estimate.change - estimate.margin),
                      .high = exp(estimate.change + estimate.margin),
                      .smallest_change = expm1(estimate.margin)};
    if (estimate_is_significant(estimate))
        time.verdict = estimate.change < 0 ? VERDICT_FASTER : VERDICT_SLOWER;
    return time;
}

static int compare_changes(gconstpointer a, gconstpointer b)
{
    const Match *left = *(Match *const *)a, *right = *(Match *const *)b;
    double more = fabs(right->estimate.change) - fabs(left->estimate.change);
    if (more == 0)
        more = match_larger_seconds(right) - match_larger_seconds(left);
    return more != 0 ? (more > 0) - (more < 0) : strcmp(left->name, right->name);
}

static double sample_seconds(const Side *side)
{
    return side->samples ? side->sampled_seconds / side->samples : 0;
}

/* Returns how many. A row counts by its share of either side. */
static unsigned choose_rows_to_test(Comparison *comparison)
{
    double a_seconds = 0, b_seconds = 0;
    for (guint i = 0; i < comparison->matches->len; i++) {
        a_seconds += ((const Match *)comparison->matches->pdata[i])->a.mean_seconds;
        b_seconds += ((const Match *)comparison->matches->pdata[i])->b.mean_seconds;
    }
    comparison->row_seconds = fmax(a_seconds, b_seconds);
    comparison->has_few_samples = MAX(comparison->a->samples, comparison->b->samples) < LEAST_SAMPLES;

    unsigned tested = 0;
    for (guint i = 0; i < comparison->matches->len; i++) {
        Match *match = comparison->matches->pdata[i];
        match->is_tested = (match->kind == ROW_GPU || match->kind == ROW_BLOCKED || !comparison->has_few_samples) &&
                           (match->a.mean_seconds > LEAST_TESTED_SHARE * a_seconds ||
                            match->b.mean_seconds > LEAST_TESTED_SHARE * b_seconds);
        tested += match->is_tested;
    }
    return tested;
}

static void test_rows(Comparison *comparison, double alpha)
{
    const Side *a = comparison->a, *b = comparison->b;
    unsigned tested = choose_rows_to_test(comparison);
    for (guint i = comparison->matches->len; i-- > 0;) {
        Match *match = comparison->matches->pdata[i];
        double resolution = match->kind == ROW_GPU ? 0 : fmax(sample_seconds(a), sample_seconds(b));
        match->estimate = (Estimate){match->b.mean_seconds - match->a.mean_seconds, NAN};
        if (match->is_tested)
            match->estimate = estimate_change((Series){match->a.seconds, a->runs}, (Series){match->b.seconds, b->runs},
                                              comparison->is_paired, alpha / tested, resolution);
        match->is_significant = estimate_is_significant(match->estimate);
        reasons_add(match, a, b);
        if (match_larger_seconds(match) == 0)
            g_ptr_array_remove_index_fast(comparison->matches, i);
    }
    g_ptr_array_sort(comparison->matches, compare_changes);
}

static void compare_answers(Comparison *comparison)
{
    const Side *a = comparison->a, *b = comparison->b;
    comparison->a_ending = conditions_describe(&a->conditions, FACT_ENDING);
    comparison->b_ending = conditions_describe(&b->conditions, FACT_ENDING);
    comparison->endings_differ =
        *comparison->a_ending && *comparison->b_ending && !g_str_equal(comparison->a_ending, comparison->b_ending);
    for (guint i = 0; i < MIN(a->outputs->len, b->outputs->len); i++)
        g_ptr_array_add(comparison->outputs, output_difference_create(a->outputs->pdata[i], b->outputs->pdata[i]));
}

Comparison *comparison_create(const Side *a, const Side *b, unsigned number, double alpha)
{
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){
        .a = a,
        .b = b,
        .b_name = {'A' + number},
        .is_paired = a->is_live && b->is_live && a->runs == b->runs,
        .has_verdict = a->runs > 1 && b->runs > 1,
        .matches = match_rows(a, b),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .outputs = g_ptr_array_new_with_free_func((GDestroyNotify)output_difference_destroy),
    };
    for (TimeKind kind = 0; kind < TIME_COUNT; kind++)
        comparison->times[kind] = time_ratio(comparison, kind, alpha);
    /* While the callers that have no time of their own are still there. */
    comparison->flags = flag_changes_find(comparison->matches, comparison->b_name);
    test_rows(comparison, alpha);
    warnings_add(comparison);
    compare_answers(comparison);
    return comparison;
}

void comparison_destroy(Comparison *comparison)
{
    if (!comparison)
        return;
    g_ptr_array_unref(comparison->matches);
    g_ptr_array_unref(comparison->warnings);
    g_ptr_array_unref(comparison->outputs);
    flag_changes_clear(&comparison->flags);
    g_free(comparison->a_ending);
    g_free(comparison->b_ending);
    g_free(comparison);
}

static bool is_known_well(double change, double margin, double tolerance)
{
    return margin <= fmax(tolerance, fabs(change) / 2);
}

bool comparison_is_settled(const Comparison *comparison, double limit)
{
    const TimeRatio *wall = &comparison->times[TIME_WALL];
    if (!comparison->has_verdict)
        return true;
    if (wall->low <= limit && limit <= wall->high)
        return false;
    /* Beside a large change of the whole, a small one elsewhere is not worth waiting for. */
    double tolerance = fmax(CLOSE_ENOUGH, wall->verdict == VERDICT_UNCLEAR ? 0 : fabs(log(wall->ratio)) / 5);
    for (TimeKind kind = 0; kind < TIME_COUNT; kind++) {
        const TimeRatio *time = &comparison->times[kind];
        bool matters = kind == TIME_WALL ||
                       fmax(time->a_seconds, time->b_seconds) > LARGE_SHARE * fmax(wall->a_seconds, wall->b_seconds);
        if (matters && !isnan(time->ratio) && !is_known_well(log(time->ratio), log1p(time->smallest_change), tolerance))
            return false;
    }
    for (guint i = 0; i < comparison->matches->len; i++) {
        const Match *match = comparison->matches->pdata[i];
        if (match->is_tested && match_larger_seconds(match) > LARGE_SHARE * comparison->row_seconds &&
            !is_known_well(match->estimate.change, match->estimate.margin,
                           fmin(tolerance, LARGE_SHARE) * comparison->row_seconds))
            return false;
    }
    return true;
}

bool comparison_is_slower_than(const Comparison *comparison, double limit)
{
    return comparison->times[TIME_WALL].verdict == VERDICT_SLOWER && comparison->times[TIME_WALL].ratio > limit;
}

bool comparison_output_differs(const Comparison *comparison)
{
    bool differs = comparison->endings_differ;
    for (guint i = 0; i < comparison->outputs->len; i++)
        differs |= ((const OutputDifference *)comparison->outputs->pdata[i])->differs;
    return differs;
}

const char *verdict_name(Verdict verdict)
{
    return (const char *[]){"unclear", "faster", "slower"}[verdict];
}

const char *time_name(TimeKind kind)
{
    return (const char *[]){"wall", "cpu", "gpu"}[kind];
}
