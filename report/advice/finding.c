#include "report/advice/finding.h"

#include "base/key_sort.h"
#include "report/advice/thresholds.h"

static void finding_destroy(gpointer data)
{
    Finding *finding = data;
    g_free(finding->title);
    g_free(finding->evidence);
    g_free(finding->remedy);
    g_free(finding);
}

GPtrArray *findings_create(Pool *pool)
{
    return POOL_OWN(pool, g_ptr_array_new_with_free_func(finding_destroy), g_ptr_array_unref);
}

Finding *findings_add(GPtrArray *findings, const char *kind, uint64_t ns, SourceLocation at, unsigned sources)
{
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){kind, ns, .at = at, .sources = sources};
    g_ptr_array_add(findings, finding);
    return finding;
}

void findings_finish(GPtrArray *findings)
{
    SORT_LARGEST_FIRST(findings, Finding, ns);
    g_ptr_array_set_size(findings, (gint)MIN(findings->len, MAX_FINDINGS));
}

GPtrArray *findings_merge(Pool *pool, const GPtrArray *one, const GPtrArray *other)
{
    GPtrArray *all = pool_pointers(pool);
    for (guint i = 0; one && i < one->len; i++)
        g_ptr_array_add(all, one->pdata[i]);
    for (guint i = 0; other && i < other->len; i++)
        g_ptr_array_add(all, other->pdata[i]);
    SORT_LARGEST_FIRST(all, Finding, ns);
    return all;
}

bool findings_overlap(const Finding *one, const Finding *other)
{
    bool apart = one->subject && other->subject && one->subject != other->subject;
    return one != other && !apart && (one->sources & other->sources);
}
