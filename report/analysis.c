#include "report/analysis.h"

Analysis *analysis_create(Sides sides)
{
    Analysis *analysis = g_new0(Analysis, 1);
    analysis->sides = sides;
    analysis->metrics = metrics_create();
    analysis->filter = filter_create();
    analysis->groups = groups_create();
    analysis->ranks = ranks_create();
    summary_init(&analysis->summary);
    analysis->wall_time = wall_time_create();
    analysis->table = function_table_create();
    analysis->tree = call_tree_create();
    analysis->counts = call_counts_create();
    analysis->shared_code = task_detail_create();
    analysis->details = g_ptr_array_new_with_free_func((GDestroyNotify)task_detail_destroy);
    analysis->migrations = migrations_create();
    analysis->advice = advice_create();
    analysis->roofline = roofline_create();
    analysis->by_self = g_ptr_array_new();
    g_ptr_array_add(analysis->details, analysis->shared_code);
    return analysis;
}

void analysis_destroy(Analysis *analysis)
{
    if (!analysis)
        return;
    filter_destroy(analysis->filter);
    groups_destroy(analysis->groups);
    lines_destroy(analysis->lines);
    instructions_destroy(analysis->instructions);
    ranks_destroy(analysis->ranks);
    summary_clear(&analysis->summary);
    wall_time_destroy(analysis->wall_time);
    metrics_destroy(analysis->metrics);
    trace_destroy(analysis->trace);
    call_paths_clear(&analysis->paths);
    call_tree_destroy(analysis->tree);
    location_table_destroy(analysis->locations);
    function_table_destroy(analysis->table);
    call_graph_destroy(analysis->graph);
    call_counts_destroy(analysis->counts);
    g_ptr_array_unref(analysis->details);
    migrations_destroy(analysis->migrations);
    advice_destroy(analysis->advice);
    roofline_destroy(analysis->roofline);
    g_ptr_array_unref(analysis->by_self);
    g_clear_pointer(&analysis->blocked_calls, g_ptr_array_unref);
    g_clear_pointer(&analysis->system_calls, g_ptr_array_unref);
    g_free(analysis);
}
