#include "report/analysis.h"

Analysis *analysis_create(Sides sides)
{
    Pool *pool = pool_create();
    Analysis *analysis = POOL_NEW(pool, Analysis, 1);
    analysis->pool = pool;
    analysis->sides = sides;
    analysis->metrics = metrics_create(pool);
    analysis->filter = filter_create(pool);
    analysis->groups = groups_create(pool);
    analysis->ranks = ranks_create(pool);
    summary_init(&analysis->summary, pool);
    analysis->table = function_table_create(pool);
    analysis->counts = call_counts_create(pool);
    analysis->tree = POOL_OWN(pool, call_tree_create(), call_tree_destroy);
    analysis->wall_time = POOL_OWN(pool, wall_time_create(), wall_time_destroy);
    analysis->shared_code = POOL_OWN(pool, task_detail_create(), task_detail_destroy);
    analysis->migrations = POOL_OWN(pool, migrations_create(), migrations_destroy);
    analysis->advice = POOL_OWN(pool, advice_create(), advice_destroy);
    analysis->roofline = POOL_OWN(pool, roofline_create(), roofline_destroy);
    analysis->details = pool_pointers(pool);
    analysis->by_self = pool_pointers(pool);
    g_ptr_array_add(analysis->details, analysis->shared_code);
    return analysis;
}

void analysis_destroy(Analysis *analysis)
{
    if (analysis)
        pool_destroy(analysis->pool);
}
