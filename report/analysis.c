#include "report/analysis.h"

#include "report/caveats.h"
#include "report/passes/agent_frames.h"
#include "report/passes/counting_traps.h"
#include "report/passes/deep_stacks.h"
#include "report/passes/openmp.h"
#include "report/tree/tally.h"

Analysis *analysis_create(Sides sides)
{
    Analysis *analysis = g_new0(Analysis, 1);
    analysis->sides = sides;
    analysis->filter = filter_create();
    analysis->groups = groups_create();
    analysis->ranks = ranks_create();
    summary_init(&analysis->summary);
    analysis->wall_time = wall_time_create();
    analysis->table = function_table_create();
    analysis->graph = call_graph_create();
    analysis->counts = call_counts_create();
    analysis->kernel_times = kernel_times_create();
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
    line_times_destroy(analysis->lines);
    instruction_times_destroy(analysis->instructions);
    ranks_destroy(analysis->ranks);
    summary_clear(&analysis->summary);
    wall_time_destroy(analysis->wall_time);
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
    kernel_times_destroy(analysis->kernel_times);
    g_free(analysis);
}

bool analysis_needs_timeline(const Analysis *analysis)
{
    return filter_has_range(analysis->filter) && analysis->sides != SIDES_HOST;
}

/* Advice is of whole runs, and rests on the rows of all their GPU work. */
static bool gives_advice(const Analysis *analysis)
{
    return analysis->sides != SIDES_HOST && !filter_is_active(analysis->filter);
}

void analysis_add(Analysis *analysis, Profile *profile)
{
    Summary *summary = &analysis->summary;
    counting_traps_set_apart(profile);
    agent_frames_fold(profile);
    openmp_join_workers(profile);
    if (deep_stacks_shorten(profile))
        summary_notice(summary, "There are too many very deep stacks to show whole, so <elided> stands for "
                                "their middle; self times are not affected.");

    g_auto(Tally) tally = tally_begin(analysis, profile);
    uint64_t earlier_cpu_ns = summary->cpu_ns, earlier_gpu_ns = summary->gpu_ns;
    MissingTime missing = summary_add(summary, profile, tally.folder);
    ranks_begin_profile(analysis->ranks, profile_row(profile, TABLE_RUN, 1), summary->cpu_ns - earlier_cpu_ns,
                        summary->gpu_ns - earlier_gpu_ns);
    tally_host(&tally, missing);
    tally_calls(&tally);
    if (analysis->sides != SIDES_HOST)
        tally_gpu(&tally);
    if (analysis->watcher.data)
        analysis->watcher.tallied(analysis->watcher.data, &tally);
    ranks_end_profile(analysis->ranks);
    wall_time_add(analysis->wall_time, profile, analysis->table, stack_folder_roles(tally.folder));
    if (gives_advice(analysis))
        advice_add(analysis->advice, profile, analysis->table, stack_folder_roles(tally.folder));
    summary_add_api_calls(summary, profile, tally.kept_processes);
}

/* Of two functions with the same time, the caller comes first. */
static int compare_totals(gconstpointer a, gconstpointer b)
{
    const Function *left = *(Function *const *)a, *right = *(Function *const *)b;
    if (left->total_ns != right->total_ns)
        return left->total_ns > right->total_ns ? -1 : 1;
    if (left->depth != right->depth)
        return left->depth < right->depth ? -1 : 1;
    return strcmp(left->name, right->name);
}

static int compare_self_times(gconstpointer a, gconstpointer b)
{
    const Function *left = *(Function *const *)a, *right = *(Function *const *)b;
    if (left->self_ns != right->self_ns)
        return left->self_ns > right->self_ns ? -1 : 1;
    return compare_totals(a, b);
}

void analysis_finish(Analysis *analysis)
{
    call_counts_finish(analysis->counts, analysis->graph, &analysis->summary);
    analysis->functions = function_table_finish(analysis->table);
    call_graph_finish(analysis->graph);
    g_ptr_array_sort(analysis->functions, compare_totals);
    for (guint i = 0; i < analysis->functions->len; i++) {
        Function *function = analysis->functions->pdata[i];
        function->index = i + 1;
        time_split_add(&analysis->shown, function, function->self_ns);
        if (function->self_ns || function->calls)
            g_ptr_array_add(analysis->by_self, function);
    }
    analysis->total_ns = analysis->shown.all_ns;
    g_ptr_array_sort(analysis->by_self, compare_self_times);
    for (guint i = 0; i < analysis->details->len; i++)
        task_detail_finish(analysis->details->pdata[i]);
    if (analysis->lines)
        line_times_finish(analysis->lines, analysis->functions);
    migrations_finish(analysis->migrations);
    if (analysis->instructions)
        instruction_times_finish(analysis->instructions);
    roofline_finish(analysis->roofline);
    analysis->blocked_calls = system_calls_list(analysis->graph, analysis->functions, NULL);
    analysis->system_calls = system_calls_list(analysis->graph, analysis->functions, analysis->kernel_times);
    groups_finish(analysis->groups);
    ranks_finish(analysis->ranks, &analysis->summary);
    summary_finish(&analysis->summary);
    wall_time_finish(analysis->wall_time, &analysis->summary);
    if (gives_advice(analysis))
        advice_finish(analysis->advice, &analysis->summary, analysis->wall_time);
    caveats_add(analysis);
}
