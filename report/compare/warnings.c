#include "report/compare/warnings.h"

static const double NOTABLE_SHARE = 0.1;

static G_GNUC_PRINTF(2, 3) void warn(Comparison *comparison, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(comparison->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void warn_of_names(Comparison *comparison)
{
    double own_seconds = 0, shared_seconds = 0, lineless_seconds = 0, unnamed_seconds = 0;
    for (guint i = 0; i < comparison->matches->len; i++) {
        const Match *match = comparison->matches->pdata[i];
        const SideRow *a = match->a.row, *b = match->b.row;
        double seconds = match_larger_seconds(match);
        if (match->kind == ROW_LABEL || match->kind == ROW_BLOCKED)
            continue;
        if (match->kind == ROW_NAMELESS && !a && !b) {
            unnamed_seconds += seconds;
            continue;
        }
        own_seconds += seconds;
        shared_seconds += (a && b) || (!a && !b) ? seconds : 0;
        if (match->kind == ROW_FUNCTION && !match_is_of_one_build(match) &&
            ((a && !a->has_lines) || (b && !b->has_lines)))
            lineless_seconds += seconds;
    }

    double notable = NOTABLE_SHARE * comparison->row_seconds;
    if (comparison->has_few_samples)
        return;
    if (unnamed_seconds > notable)
        warn(comparison,
             "Functions with no names cannot be matched between builds, and are summed as " LABEL_UNNAMED_CODE
             ": build with -g, and do not strip.");
    else if (own_seconds > notable && shared_seconds < NOTABLE_SHARE * own_seconds)
        warn(comparison, "A and %s have almost no functions in common, and may be unrelated programs.",
             comparison->b_name);
    if (lineless_seconds > notable)
        warn(comparison, "Without debug information, inlining may have moved time between functions: build with -g.");
}

static void add_notices(Comparison *comparison, const Side *side, const Side *other, const char *name)
{
    for (guint i = 0; i < side->notices->len; i++) {
        const char *notice = side->notices->pdata[i];
        if (!g_ptr_array_find_with_equal_func(other->notices, notice, g_str_equal, NULL))
            warn(comparison, "%s: %s", name, notice);
        else if (side == comparison->a)
            warn(comparison, "%s", notice);
    }
}

void warnings_add(Comparison *comparison)
{
    const Side *a = comparison->a, *b = comparison->b;
    conditions_warn(&a->conditions, &b->conditions, comparison->b_name, comparison->warnings);
    warn_of_names(comparison);
    add_notices(comparison, a, b, "A");
    add_notices(comparison, b, a, comparison->b_name);
    if (comparison->has_verdict && !comparison->is_paired)
        warn(comparison, "Saved runs are taken as independent: if the machine was busier for one side's, that looks "
                         "like a change.");
}
