#include "report/gpu/wall_time.h"

#include "base/key_sort.h"
#include "base/pointer_array.h"
#include "base/portions.h"
#include "base/text/figure.h"
#include "base/word_table.h"
#include "report/gpu/host_work.h"

/* A kernel is short if it runs for less than this on average. Tracing costs a launch a microsecond at the very least,
 * which is worth a warning once it comes to a 50th of the wall time after start-up. */
enum { SHORT_KERNEL_NS = 10000, LEAST_TRACING_NS = 1000, NOTABLE_PARTS = 50, MANY_KERNELS = 1000 };

WallTime *wall_time_create(Pool *pool)
{
    WallTime wall = {
        .waited_for = pool_pointers(pool),
        .idle_during = pool_pointers(pool),
        .start_up = pool_pointers(pool),
        .rebuilds = pool_pointers(pool),
        .launch_sites = pool_pointers(pool),
        .devices = pool_pointers(pool),
        .pool = pool,
        .by_function = pool_table(pool, word_table_create(1)),
        .by_line = pool_table(pool, word_table_create(3)),
        .set_ups = {pool_table(pool, word_table_create(4)), pool_table(pool, word_table_create(4))},
        .sites_index = pool_table(pool, word_table_create(4)),
        .devices_index = pool_table(pool, word_table_create(1)),
    };
    return pool_own_memory(pool, g_memdup2(&wall, sizeof wall));
}

static uint64_t scaled(uint64_t ns, uint64_t to_ns, uint64_t from_ns)
{
    return portions_take(&(Portions){to_ns, from_ns}, ns);
}

static void charge(WallTime *wall, GPtrArray *list, SourceLocation at, uint64_t ns)
{
    if (!ns)
        return;
    WallShare *share =
        word_table_intern(wall->by_function, &(WallShare){.at.function = at.function}, sizeof *share, list);
    share->ns += ns;
    if (!at.file || at.file != at.function->file)
        return;
    WallShare *line = word_table_intern(wall->by_line, &(WallShare){.at = at}, sizeof *line, NULL);
    line->ns += ns;
    if (line->ns > share->line_ns) {
        share->line_ns = line->ns;
        share->at = at;
    }
}

static SourceLocation label_location(FunctionTable *table, LabelKind kind)
{
    return (SourceLocation){.function = function_table_label(table, kind)};
}

static void charge_idle(WallTime *wall, const Profile *profile, FunctionTable *table, const Sampled *sampled,
                        uint64_t ns)
{
    Portions portions = {ns, sampled->ns};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sampled->ns_by_id);
    for (gpointer id, weight; g_hash_table_iter_next(&iterator, &id, &weight);) {
        bool profiling = GPOINTER_TO_UINT(id) == IN_PROFILER;
        SourceLocation at = profiling ? label_location(table, LABEL_GPU_PROFILING)
                            : id      ? source_location(profile, table, profile_location(profile, GPOINTER_TO_UINT(id)))
                                      : label_location(table, LABEL_SYSTEM_LIBRARIES);
        uint64_t portion_ns = portions_take(&portions, (uintptr_t)weight);
        charge(wall, wall->idle_during, at, portion_ns);
        wall->profiler_idle_ns += profiling ? portion_ns : 0;
    }
    if (portions.amount)
        charge(wall, wall->idle_during, label_location(table, LABEL_UNSAMPLED), portions.amount);
    wall->parts_ns[WALL_GPU_IDLE] += ns;
}

/* A task's time in a state, less the host's work meanwhile, plus 1 so that these weights are never all 0. */
static uint64_t unaccompanied_ns(const StateWork *state, const PhaseTotalRow *total)
{
    uint64_t working_ns = scaled(sampled_ns(&state->tasks, total->task), state->working_ns, state->tasks.ns);
    return total->total_ns - MIN(working_ns, total->total_ns) + 1;
}

static void add_busy(WallTime *wall, const Profile *profile, FunctionTable *table, const HostWork *work,
                     PhaseState kind)
{
    const StateWork *state = &work->states[kind];
    Portions portions = {state->total_ns - state->working_ns, 0};
    wall->parts_ns[WALL_BOTH_WORKING] += state->working_ns;
    wall->parts_ns[WALL_HOST_WAITING] += portions.amount;
    PROFILE_FOR_EACH (PhaseTotalRow, total, profile, TABLE_PHASE_TOTAL)
        portions.weight += total->state == kind ? unaccompanied_ns(state, total) : 0;
    PROFILE_FOR_EACH (PhaseTotalRow, total, profile, TABLE_PHASE_TOTAL) {
        if (total->state != kind)
            continue;
        const Function *task = total->task ? function_table_task(table, profile_task(profile, total->task))
                                           : function_table_label(table, LABEL_UNKNOWN_TASK);
        charge(wall, wall->waited_for, (SourceLocation){.function = task},
               portions_take(&portions, unaccompanied_ns(state, total)));
    }
}

static void add_set_up(WallTime *wall, bool repeated, WallShare more)
{
    if (!more.calls && !more.ns)
        return;
    WallShare *sum = word_table_intern(wall->set_ups[repeated], &(WallShare){more.at, .name = more.name}, sizeof *sum,
                                       repeated ? wall->rebuilds : wall->start_up);
    sum->calls += more.calls;
    sum->calls_ns += more.calls_ns;
    sum->ns += more.ns;
}

/* `parts_ns` is the start-up time in each state. */
static void add_start_up(WallTime *wall, const Profile *profile, FunctionTable *table, OwnCodeFinder *finder,
                         const uint64_t parts_ns[PHASE_STATES])
{
    uint64_t left_ns = parts_ns[PHASE_SETTING_UP];
    PROFILE_FOR_EACH (SetUpRow, row, profile, TABLE_SET_UP) {
        SourceLocation at = source_location(profile, table, own_code_find(finder, row->stack).location);
        g_autofree char *name = api_documented_name(row->name);
        uint64_t ns = row->repeated ? row->idle_ns : MIN(row->idle_ns, left_ns);
        left_ns -= row->repeated ? 0 : ns;
        add_set_up(wall, row->repeated,
                   (WallShare){at, function_table_text(table, name), ns, row->count, .calls_ns = row->total_ns});
    }
    add_set_up(wall, false, (WallShare){.name = "waits before the first kernel", .ns = left_ns});
    add_set_up(wall, false,
               (WallShare){.name = "loading, I/O and libraries before the first kernel",
                           .ns = parts_ns[PHASE_BEFORE_KERNELS]});
    add_set_up(wall, false,
               (WallShare){.name = "the driver compiling kernels as they are launched",
                           .ns = parts_ns[PHASE_IDLE] + parts_ns[PHASE_IDLE_WAITING]});
}

static void add_parts(WallTime *wall, const Profile *profile, FunctionTable *table, OwnCodeFinder *finder)
{
    g_autoptr(Pool) pool = pool_create();
    HostWork work = host_work_measure(pool, profile, finder);
    add_busy(wall, profile, table, &work, PHASE_BUSY);
    add_busy(wall, profile, table, &work, PHASE_BUSY_WAITING);
    uint64_t starting_ns[PHASE_STATES] = {0};
    for (PhaseState kind = PHASE_IDLE; kind < PHASE_STATES; kind++) {
        const StateWork *state = &work.states[kind];
        uint64_t rest_ns = state->total_ns - state->working_ns;
        charge_idle(wall, profile, table, &state->launcher, state->launcher_ns);
        charge_idle(wall, profile, table, &state->others, state->working_ns - state->launcher_ns);
        bool late = kind == PHASE_IDLE || kind == PHASE_IDLE_WAITING;
        uint64_t start_up_ns = starting_ns[kind] = late ? MIN(state->building_ns, rest_ns) : rest_ns;
        wall->parts_ns[WALL_START_UP] += start_up_ns;
        wall->parts_ns[WALL_NEITHER] += rest_ns - start_up_ns;
        wall->in_empty_waits_ns += kind == PHASE_IDLE_WAITING ? rest_ns - start_up_ns : 0;
        wall->preparing_ns += kind == PHASE_BEFORE_KERNELS ? state->working_ns : 0;
    }
    add_start_up(wall, profile, table, finder, starting_ns);
    const StateWork *busy = &work.states[PHASE_BUSY];
    wall->hidden_ns += work.assumed ? 0 : busy->working_ns - MIN(busy->in_calls_ns, busy->working_ns);
    wall->launch_extras_ns += work.launch_extras_ns;
    wall->profiler_start_up_ns =
        MIN(wall->profiler_start_up_ns + work.profiler_start_up_ns, wall->parts_ns[WALL_START_UP]);
    wall->finishing_ns = MIN(wall->finishing_ns + work.finishing_ns, wall->parts_ns[WALL_GPU_IDLE]);
    wall->host_assumed |= work.assumed;
    wall->kernel_unsampled |= !work.assumed && !profile_run(profile)->kernel_sampled;
}

static const char *why_not_divided(const Profile *profile)
{
    const RunRow *run = profile_run(profile);
    uint64_t divided_ns = 0, timed_ns = 0;
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL)
        timed_ns |= total->total_ns;
    PROFILE_FOR_EACH (PhaseTotalRow, total, profile, TABLE_PHASE_TOTAL)
        divided_ns += total->total_ns;
    if (!run->complete)
        return "the recording did not finish";
    if (!timed_ns)
        return "none of the GPU's work has times";
    if (run->why_no_phases)
        return run->why_no_phases;
    return divided_ns && divided_ns == run_wall_ns(run) ? NULL : "the GPU's times do not fit the run's";
}

static void count_short_kernels(WallTime *wall, const Profile *profile)
{
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        const TaskRow *task = profile_task(profile, total->task);
        if (task->kind == TASK_KERNEL && total->total_ns && total->total_ns / SHORT_KERNEL_NS < total->count) {
            wall->short_kernels += total->count;
            wall->short_kernels_ns += total->total_ns;
        }
    }
}

void wall_time_add(WallTime *wall, const Profile *profile, FunctionTable *table, const CodeRoles *roles)
{
    uint64_t wall_ns = run_wall_ns(profile_run(profile));
    wall->all_wall_ns += wall_ns;
    if (!profile_count(profile, TABLE_OPERATION_TOTAL))
        return;
    const char *reason = why_not_divided(profile);
    if (reason) {
        wall->why_missing = reason;
        return;
    }
    g_autoptr(OwnCodeFinder) finder = own_code_finder_create(profile, roles);
    wall->profiles++;
    wall->wall_ns += wall_ns;
    add_parts(wall, profile, table, finder);
    launch_sites_add(wall->launch_sites, wall->sites_index, profile, table, finder);
    device_overlaps_add(wall->pool, wall->devices, wall->devices_index, profile, table);
    count_short_kernels(wall, profile);
}

static int compare_shares(gconstpointer a, gconstpointer b)
{
    const WallShare *left = *(WallShare *const *)a, *right = *(WallShare *const *)b;
    if (left->ns != right->ns)
        return left->ns > right->ns ? -1 : 1;
    return strcmp(left->at.function->name, right->at.function->name);
}

static void scale_shares(GPtrArray *list, Portions portions)
{
    ARRAY_FOR_EACH (WallShare, share, list)
        share->ns = portions_take(&portions, share->ns);
}

static void warn_of_short_kernels(const WallTime *wall, Summary *summary)
{
    uint64_t started_ns = wall->wall_ns - wall->parts_ns[WALL_START_UP];
    if (wall->short_kernels >= MANY_KERNELS && wall->short_kernels > started_ns / NOTABLE_PARTS / LEAST_TRACING_NS)
        summary_notice(summary,
                       "%s kernels ran for only %.1f us on average, and tracing adds microseconds to each "
                       "launch, so their times and the gaps between them are too long: compare the wall time with "
                       "--gpu=off.",
                       figure_grouped_count(wall->short_kernels).text,
                       wall->short_kernels_ns / 1e3 / wall->short_kernels);
}

void wall_time_finish(WallTime *wall, Summary *summary)
{
    if (!wall->profiles)
        return;
    warn_of_short_kernels(wall, summary);
    /* Ranks run at once, so the job's wall time is less than the sum of the ranks' wall times. */
    const WallTime summed = *wall;
    const uint64_t *from = summed.parts_ns, *to = wall->parts_ns;
    wall->wall_ns = scaled(summed.wall_ns, summary->wall_ns, wall->all_wall_ns);
    Portions portions = {wall->wall_ns, summed.wall_ns};
    for (int part = 0; part < WALL_PARTS; part++)
        wall->parts_ns[part] = portions_take(&portions, summed.parts_ns[part]);
    wall->in_empty_waits_ns = scaled(summed.in_empty_waits_ns, to[WALL_NEITHER], from[WALL_NEITHER]);
    wall->profiler_start_up_ns = scaled(summed.profiler_start_up_ns, to[WALL_START_UP], from[WALL_START_UP]);
    wall->profiler_idle_ns = scaled(summed.profiler_idle_ns, to[WALL_GPU_IDLE], from[WALL_GPU_IDLE]);
    wall->preparing_ns = scaled(summed.preparing_ns, to[WALL_GPU_IDLE], from[WALL_GPU_IDLE]);
    wall->finishing_ns = scaled(summed.finishing_ns, to[WALL_GPU_IDLE], from[WALL_GPU_IDLE]);
    g_ptr_array_sort(wall->waited_for, compare_shares);
    g_ptr_array_sort(wall->idle_during, compare_shares);
    SORT_LARGEST_FIRST(wall->start_up, WallShare, ns);
    SORT_LARGEST_FIRST(wall->rebuilds, WallShare, ns);
    scale_shares(wall->waited_for, (Portions){to[WALL_HOST_WAITING], from[WALL_HOST_WAITING]});
    scale_shares(wall->idle_during, (Portions){to[WALL_GPU_IDLE], from[WALL_GPU_IDLE]});
    scale_shares(wall->start_up, (Portions){to[WALL_START_UP], from[WALL_START_UP]});
    ARRAY_FOR_EACH (LaunchSite, site, wall->launch_sites)
        site->idle_ns = scaled(site->idle_ns, wall->wall_ns, summed.wall_ns);
    SORT_LARGEST_FIRST(wall->launch_sites, LaunchSite, idle_ns);
    device_overlaps_finish(wall->devices);
}
