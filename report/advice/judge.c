#include "report/advice/judge.h"

double judge_device_saving(const Judge *judge, double ns)
{
    return MIN(ns, judge->exposed_ns);
}

double judge_likely_saving(const Judge *judge, double ns)
{
    return judge_device_saving(judge, ns / judge->overlap);
}

double judge_lone_saving(const Judge *judge, double ns, double whole_ns)
{
    double lone_share = whole_ns > judge->doubled_ns ? 1 - judge->doubled_ns / whole_ns : 0;
    return MIN(judge_likely_saving(judge, ns), ns * lone_share);
}

bool judge_matters(const Judge *judge, double ns, double share)
{
    return ns >= LEAST_SAVING_NS * judge->profiles && ns >= share * judge->wall_ns;
}

Finding *judge_add(Judge *judge, const char *kind, double ns, SourceLocation at, unsigned sources)
{
    /* Findings on different operations save the same wall time only if operations run at once. */
    sources &= judge->overlap > 1.01 ? ~0U : ~(unsigned)FROM_OPERATIONS;
    return findings_add(judge->findings, kind, (uint64_t)MIN(ns, judge->wall_ns), at, sources);
}
