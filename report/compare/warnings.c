#include "report/compare/warnings.h"

static const double NOTABLE_SHARE = 0.1;

static G_GNUC_PRINTF(2, 3) void warn(GPtrArray *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void warn_of_names(GPtrArray *warnings, const Side *side, const char *b_name, const GPtrArray *matches,
                          double row_sum)
{
    double own = 0, shared = 0, lineless = 0, unnamed = 0;
    for (guint i = 0; i < matches->len; i++) {
        const Match *match = matches->pdata[i];
        const SideRow *a = match->a.row, *b = match->b.row;
        double amount = match_larger_mean(match);
        if (match->kind == ROW_LABEL || match->kind == ROW_BLOCKED)
            continue;
        if (match->kind == ROW_NAMELESS && !a && !b) {
            unnamed += amount;
            continue;
        }
        own += amount;
        shared += (a && b) || (!a && !b) ? amount : 0;
        if (match->kind == ROW_FUNCTION && !match_is_of_one_build(match) &&
            ((a && !a->has_lines) || (b && !b->has_lines)))
            lineless += amount;
    }

    double notable = NOTABLE_SHARE * row_sum;
    if (unnamed > notable)
        warn(warnings, "Functions with no names cannot be matched between builds, and are summed as " LABEL_UNNAMED_CODE
                       ": build with -g, and do not strip.");
    else if (own > notable && shared < NOTABLE_SHARE * own)
        warn(warnings, "A and %s have almost no functions in common, and may be unrelated programs.", b_name);
    if (lineless > notable)
        warn(warnings, "Without debug information, inlining may have moved %s between functions: build with -g.",
             metric_noun(&side->metric));
}

static void add_notices(GPtrArray *warnings, const Side *side, const Side *other, const char *name)
{
    for (guint i = 0; i < side->notices->len; i++) {
        const char *notice = side->notices->pdata[i];
        if (!g_ptr_array_find_with_equal_func(other->notices, notice, g_str_equal, NULL))
            warn(warnings, "%s: %s", name, notice);
        else if (g_str_equal(name, "A"))
            warn(warnings, "%s", notice);
    }
}

GPtrArray *warnings_find(const Side *a, const Side *b, const char *b_name, const GPtrArray *matches, double row_sum)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    conditions_warn(&a->conditions, &b->conditions, b_name, warnings);
    if (matches)
        warn_of_names(warnings, a, b_name, matches, row_sum);
    add_notices(warnings, a, b, "A");
    add_notices(warnings, b, a, b_name);
    if (a->runs > 1 && b->runs > 1 && !(a->is_live && b->is_live))
        warn(warnings, "Saved runs are taken as independent: if the machine was busier for one side's, that looks "
                       "like a change.");
    return warnings;
}
