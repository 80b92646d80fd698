#include "report/views/call_counts.h"

#include "base/number_table.h"
#include "base/pointer_array.h"
#include "base/word_table.h"

enum { NAMED_IN_NOTICE = 3 };

typedef struct {
    Function *inlined, *container;
} Inlining;

CallCounts *call_counts_create(Pool *pool)
{
    CallCounts *counts = POOL_NEW(pool, CallCounts, 1);
    counts->pool = pool;
    counts->functions = pool_pointers(pool);
    counts->by_function = pool_number_table(pool);
    counts->uncounted = pool_number_table(pool);
    counts->inlinings = pool_table(pool, word_table_create(2));
    return counts;
}

void call_counts_begin_profile(CallCounts *counts)
{
    counts->profiles++;
    counts->profile_has_hooks = false;
}

FunctionCount *call_counts_function(CallCounts *counts, Function *function, CountMethod method)
{
    FunctionCount *count = g_hash_table_lookup(counts->by_function, function);
    if (!count) {
        count = POOL_NEW(counts->pool, FunctionCount, 1);
        *count = (FunctionCount){.function = function, .callers = pool_number_table(counts->pool)};
        g_ptr_array_add(counts->functions, count);
        g_hash_table_insert(counts->by_function, function, count);
    }
    count->profiles += count->last_profile != counts->profiles;
    count->last_profile = counts->profiles;
    if (method != COUNTED_BY_BREAKPOINT) {
        count->has_hooks = true;
        counts->hooked_profiles += !counts->profile_has_hooks;
        counts->profile_has_hooks = true;
    }
    return count;
}

void call_counts_add(FunctionCount *count, Function *caller, uint64_t calls)
{
    count->calls += calls;
    if (caller && calls)
        number_table_add(count->callers, caller, calls);
}

void call_counts_note_inlining(CallCounts *counts, Function *inlined, Function *container)
{
    word_table_intern(counts->inlinings, &(Inlining){inlined, container}, sizeof(Inlining), NULL);
}

void call_counts_note_present(CallCounts *counts, Function *function)
{
    const FunctionCount *count = g_hash_table_lookup(counts->by_function, function);
    if (!count || count->last_profile != counts->profiles)
        g_hash_table_add(counts->uncounted, function);
}

/* Hooks give no row to a function that is never called; a breakpoint does. */
static bool lacks_profiles(const CallCounts *counts, const FunctionCount *count)
{
    return g_hash_table_contains(counts->uncounted, count->function) ||
           (count->profiles < counts->profiles && (!count->has_hooks || counts->hooked_profiles < counts->profiles));
}

static void enter_count(const FunctionCount *count, CallGraph *graph)
{
    call_graph_add_calls(count->function, count->gaps ? 0 : count->calls);
    GHashTableIter callers;
    g_hash_table_iter_init(&callers, count->callers);
    for (gpointer caller, calls; g_hash_table_iter_next(&callers, &caller, &calls);)
        call_graph_add_arc(graph, caller, count->function, count->gaps || count->lacks_callers ? 0 : (uintptr_t)calls);
}

/* An inlined caller with no sample would otherwise seem to be called from nowhere. */
static void enter_inlining(gpointer inlining, G_GNUC_UNUSED gpointer unused, gpointer graph)
{
    call_graph_add_arc(graph, ((Inlining *)inlining)->container, ((Inlining *)inlining)->inlined, 0);
}

static int compare_counts(gconstpointer a, gconstpointer b)
{
    const FunctionCount *left = *(FunctionCount *const *)a, *right = *(FunctionCount *const *)b;
    if (left->calls != right->calls)
        return left->calls > right->calls ? -1 : 1;
    return strcmp(left->function->name, right->function->name);
}

/* As "f, g, h and 4 more"; NULL if there are none. The caller frees it. */
static char *names_with_gap(const CallCounts *counts, CountGap gap)
{
    GString *names = g_string_new(NULL);
    unsigned found = 0;
    ARRAY_FOR_EACH (const FunctionCount, count, counts->functions)
        if ((count->gaps & gap) && found++ < NAMED_IN_NOTICE)
            g_string_append_printf(names, "%s%s", found > 1 ? ", " : "", count->function->name);
    if (found > NAMED_IN_NOTICE)
        g_string_append_printf(names, " and %u more", found - NAMED_IN_NOTICE);
    return g_string_free(names, !found);
}

static void explain_gaps(const CallCounts *counts, Summary *summary)
{
    g_autofree char *filtered = names_with_gap(counts, GAP_FILTER);
    g_autofree char *inlined = names_with_gap(counts, GAP_INLINED);
    g_autofree char *in_some = names_with_gap(counts, GAP_PROFILES);
    if (filtered)
        summary_notice(summary, "Calls of host functions are left blank where their counts cannot follow the filter.");
    else if (inlined)
        summary_notice(summary,
                       "Calls are left blank for %s: inlined copies are not counted. Build with -fno-inline or "
                       "-finstrument-functions to count them.",
                       inlined);
    if (in_some)
        summary_notice(summary, "Calls are left blank for %s, which not every profile counted.", in_some);
    ARRAY_FOR_EACH (const FunctionCount, count, counts->functions)
        if (count->may_be_inlined && !count->gaps && count->function->module)
            summary_notice(summary,
                           "If %s is optimised, its counts may lack calls that were inlined: build it with -g, so that "
                           "gpprof can tell.",
                           count->function->module);
}

void call_counts_finish(CallCounts *counts, CallGraph *graph, Summary *summary)
{
    g_ptr_array_sort(counts->functions, compare_counts);
    ARRAY_FOR_EACH (FunctionCount, count, counts->functions) {
        count->gaps |= lacks_profiles(counts, count) ? GAP_PROFILES : 0;
        if (!(count->gaps & GAP_FILTER) && (count->calls || count->asked_name))
            enter_count(count, graph);
    }
    g_hash_table_foreach(counts->inlinings, enter_inlining, graph);
    explain_gaps(counts, summary);
}
