#include "report/cut_stacks.h"

#include "base/pointer_array.h"
#include "base/text/text_hash.h"
#include "report/views/metric_text.h"

enum { NOTABLE_SAMPLES = 20, NOTABLE_PERCENT = 10 };

/* The stacks whose outermost known function is in one module. */
typedef struct {
    const char *module; /* NULL for code that is in none. */
    uint64_t cost;
    uint64_t unwindable; /* The part whose outermost function has callers in other stacks, and so unwind rules. */
} Cuts;

static const Function *find_truncated(const Analysis *analysis)
{
    ARRAY_FOR_EACH (const Function, function, analysis->functions)
        if (function->label.kind == LABEL_TRUNCATED)
            return function;
    return NULL;
}

static Cuts most_cuts(const Function *truncated)
{
    g_autoptr(GHashTable) by_module = g_hash_table_new_full(text_hash, g_str_equal, NULL, g_free);
    Cuts most = {0};
    ARRAY_FOR_EACH (const Arc, arc, truncated->callees) {
        char *key = arc->callee->module ? arc->callee->module : arc->callee->name;
        Cuts *cuts = g_hash_table_lookup(by_module, key);
        if (!cuts)
            g_hash_table_insert(by_module, key, cuts = g_memdup2(&(Cuts){.module = arc->callee->module}, sizeof *cuts));
        cuts->cost += arc->cost->total;
        cuts->unwindable += arc->callee->callers->len > 1 ? arc->cost->total : 0;
        if (cuts->cost > most.cost)
            most = *cuts;
    }
    return most;
}

static const char *advice_for(const Cuts *cuts, const Analysis *analysis, bool of_launches)
{
    if (!cuts->module || g_str_equal(cuts->module, JIT_MODULE_NAME))
        return "if a JIT compiler made it, have that keep frame pointers, as java does with -XX:+PreserveFramePointer";
    /* The timer samples time alone, so it is no cure for another metric. */
    bool are_deep = cuts->unwindable > cuts->cost / 2, of_time = analysis_shows_time(analysis);
    if (of_launches || !summary_has_sampler(&analysis->summary, SAMPLER_COPIES_STACK))
        return "build it with -fasynchronous-unwind-tables";
    if (!of_time && !are_deep)
        return "perf_event cannot copy a large frame or a new page of the stack; if it has neither, build it with "
               "-fasynchronous-unwind-tables";
    if (!of_time)
        return "their callers seem to lie past what perf_event copies";
    if (are_deep)
        return "their callers seem to lie past what perf_event copies, and --sampler=timer reads any depth";
    return "use --sampler=timer if it has large frames or deep stacks, or else build it with "
           "-fasynchronous-unwind-tables";
}

/* The summary counts the cut samples of time alone. */
static double cut_samples(const Analysis *analysis, const Function *truncated)
{
    return analysis_shows_time(analysis)
               ? analysis->summary.truncated_samples
               : analysis->metrics->shown->samples * percent(truncated->cost->total, analysis->total) / 100;
}

void cut_stacks_notice(Analysis *analysis)
{
    const Function *truncated = find_truncated(analysis);
    bool of_launches = truncated && truncated->cost->gpu > truncated->cost->total / 2;
    if (!truncated || (!of_launches && cut_samples(analysis, truncated) < NOTABLE_SAMPLES) ||
        truncated->cost->total < analysis->total / 100 * NOTABLE_PERCENT)
        return;
    if (recorded_notices_have(analysis->summary.recorded_notices, NOTICE_32_BIT_CODE))
        return;
    Cuts cuts = most_cuts(truncated);
    summary_notice(&analysis->summary,
                   "%.0f%% of the %s has cut stacks, so callers' totals are too low. Most end in %s: %s.",
                   100.0 * truncated->cost->total / analysis->total, metric_noun(analysis->metrics->shown),
                   cuts.module ? cuts.module : "code of no known file", advice_for(&cuts, analysis, of_launches));
}
