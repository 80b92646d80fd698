#include "report/gpu/wall_time.h"

#include "base/number_table.h"
#include "base/portions.h"
#include "report/gpu/figures.h"
#include "report/gpu/host_work.h"

/* A kernel is short if it runs for less than this on average. Tracing costs a launch a microsecond at the very least,
 * which is worth a warning once it comes to a 50th of the wall time after start-up. */
enum { SHORT_KERNEL_NS = 10000, LEAST_TRACING_NS = 1000, NOTABLE_PARTS = 50, MANY_KERNELS = 1000 };

typedef struct {
    WallShare share;
    GHashTable *lines; /* line -> time */
    uint64_t line_ns;  /* Of the line in `share`. */
} Entry;

struct WallIndex {
    GHashTable *entries; /* Function -> Entry, in either list. */
    GHashTable *sites, *devices;
    uint64_t all_wall_ns; /* With the profiles that are left out. */
    uint64_t short_kernels, short_kernels_ns;
};

static void entry_destroy(gpointer entry)
{
    g_clear_pointer(&((Entry *)entry)->lines, g_hash_table_unref);
    g_free(entry);
}

WallTime *wall_time_create(void)
{
    WallTime *wall = g_new0(WallTime, 1);
    wall->waited_for = g_ptr_array_new_with_free_func(entry_destroy);
    wall->idle_during = g_ptr_array_new_with_free_func(entry_destroy);
    wall->start_up = g_ptr_array_new_with_free_func(g_free);
    wall->rebuilds = g_ptr_array_new_with_free_func(g_free);
    wall->launch_sites = g_ptr_array_new_with_free_func(g_free);
    wall->devices = device_overlaps_create();
    wall->index = g_new(struct WallIndex, 1);
    *wall->index = (struct WallIndex){.entries = g_hash_table_new(NULL, NULL),
                                      .sites = launch_sites_index_create(),
                                      .devices = g_hash_table_new(NULL, NULL)};
    return wall;
}

void wall_time_destroy(WallTime *wall)
{
    if (!wall)
        return;
    g_ptr_array_unref(wall->waited_for);
    g_ptr_array_unref(wall->idle_during);
    g_ptr_array_unref(wall->start_up);
    g_ptr_array_unref(wall->rebuilds);
    g_ptr_array_unref(wall->launch_sites);
    g_ptr_array_unref(wall->devices);
    g_hash_table_unref(wall->index->entries);
    g_hash_table_unref(wall->index->sites);
    g_hash_table_unref(wall->index->devices);
    g_free(wall->index);
    g_free(wall);
}

static uint64_t scaled(uint64_t ns, uint64_t to_ns, uint64_t from_ns)
{
    return portions_take(&(Portions){to_ns, from_ns}, ns);
}

static void charge(WallTime *wall, GPtrArray *list, CodePlace place, uint64_t ns)
{
    if (!ns)
        return;
    Entry *entry = g_hash_table_lookup(wall->index->entries, place.function);
    if (!entry) {
        g_ptr_array_add(list, entry = g_memdup2(&(Entry){.share.function = place.function}, sizeof *entry));
        g_hash_table_insert(wall->index->entries, (gpointer)place.function, entry);
    }
    entry->share.ns += ns;
    if (!place.file || place.file != place.function->file)
        return;
    entry->lines = entry->lines ? entry->lines : g_hash_table_new(NULL, NULL);
    uint64_t line_ns = number_table_add(entry->lines, NUMBER_KEY(place.line), ns);
    if (line_ns > entry->line_ns) {
        entry->line_ns = line_ns;
        entry->share.file = place.file;
        entry->share.line = place.line;
    }
}

static void charge_idle(WallTime *wall, const Profile *profile, FunctionTable *table, const Sampled *sampled,
                        uint64_t ns)
{
    Portions portions = {ns, sampled->ns};
    GHashTableIter iterator;
    gpointer id, weight;
    g_hash_table_iter_init(&iterator, sampled->ns_by_id);
    while (g_hash_table_iter_next(&iterator, &id, &weight)) {
        bool profiling = GPOINTER_TO_UINT(id) == IN_PROFILER;
        const LocationRow *location =
            id && !profiling ? profile_row(profile, TABLE_LOCATION, GPOINTER_TO_UINT(id)) : NULL;
        uint64_t portion_ns = portions_take(&portions, (uintptr_t)weight);
        charge(wall, wall->idle_during,
               code_place(profile, table, location, profiling ? LABEL_GPU_PROFILING : LABEL_SYSTEM_LIBRARIES),
               portion_ns);
        wall->profiler_idle_ns += profiling ? portion_ns : 0;
    }
    if (portions.amount)
        charge(wall, wall->idle_during, code_place(profile, table, NULL, LABEL_UNSAMPLED), portions.amount);
    wall->parts_ns[WALL_GPU_IDLE] += ns;
}

/* A weight: the time of a task in a state, less the host's work meanwhile. One more, so that not all are 0. */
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
        const Function *task = total->task ? function_table_task(table, profile_row(profile, TABLE_TASK, total->task))
                                           : function_table_label(table, LABEL_UNKNOWN_TASK);
        charge(wall, wall->waited_for, (CodePlace){.function = task},
               portions_take(&portions, unaccompanied_ns(state, total)));
    }
}

static void add_parts(WallTime *wall, const Profile *profile, FunctionTable *table, OwnCodeFinder *finder)
{
    g_auto(HostWork) work = host_work_measure(profile, finder);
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
    start_up_add(wall->start_up, wall->rebuilds, profile, table, finder, starting_ns);
    const StateWork *busy = &work.states[PHASE_BUSY];
    wall->hidden_ns += work.assumed ? 0 : busy->working_ns - MIN(busy->in_calls_ns, busy->working_ns);
    wall->launch_extras_ns += work.launch_extras_ns;
    wall->profiler_start_up_ns =
        MIN(wall->profiler_start_up_ns + work.profiler_start_up_ns, wall->parts_ns[WALL_START_UP]);
    wall->finishing_ns = MIN(wall->finishing_ns + work.finishing_ns, wall->parts_ns[WALL_GPU_IDLE]);
    wall->host_assumed |= work.assumed;
    wall->kernel_unsampled |= !work.assumed && !((const RunRow *)profile_row(profile, TABLE_RUN, 1))->kernel_sampled;
}

static const char *why_not_divided(const Profile *profile)
{
    const RunRow *run = profile_row(profile, TABLE_RUN, 1);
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

static void count_short_kernels(struct WallIndex *index, const Profile *profile)
{
    PROFILE_FOR_EACH (OperationTotalRow, total, profile, TABLE_OPERATION_TOTAL) {
        const TaskRow *task = profile_row(profile, TABLE_TASK, total->task);
        if (task->kind == TASK_KERNEL && total->total_ns && total->total_ns / SHORT_KERNEL_NS < total->count) {
            index->short_kernels += total->count;
            index->short_kernels_ns += total->total_ns;
        }
    }
}

void wall_time_add(WallTime *wall, const Profile *profile, FunctionTable *table, const CodeRoles *roles)
{
    uint64_t wall_ns = run_wall_ns(profile_row(profile, TABLE_RUN, 1));
    wall->index->all_wall_ns += wall_ns;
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
    launch_sites_add(wall->launch_sites, wall->index->sites, profile, table, finder);
    device_overlaps_add(wall->devices, wall->index->devices, profile, table);
    count_short_kernels(wall->index, profile);
}

static int compare_shares(gconstpointer a, gconstpointer b)
{
    const WallShare *left = *(WallShare *const *)a, *right = *(WallShare *const *)b;
    if (left->ns != right->ns)
        return left->ns > right->ns ? -1 : 1;
    return strcmp(left->function->name, right->function->name);
}

static int compare_sites(gconstpointer a, gconstpointer b)
{
    uint64_t left = (*(LaunchSite *const *)a)->idle_ns, right = (*(LaunchSite *const *)b)->idle_ns;
    return (left < right) - (left > right);
}

static void finish_list(GPtrArray *list, Portions portions)
{
    g_ptr_array_sort(list, compare_shares);
    for (guint i = 0; i < list->len; i++) {
        WallShare *share = list->pdata[i];
        share->ns = portions_take(&portions, share->ns);
    }
}

static int compare_set_ups(gconstpointer a, gconstpointer b)
{
    uint64_t left = (*(SetUp *const *)a)->ns, right = (*(SetUp *const *)b)->ns;
    return (left < right) - (left > right);
}

static void start_up_finish(WallTime *wall, uint64_t summed_ns)
{
    g_ptr_array_sort(wall->start_up, compare_set_ups);
    g_ptr_array_sort(wall->rebuilds, compare_set_ups);
    Portions portions = {wall->parts_ns[WALL_START_UP], summed_ns};
    for (guint i = 0; i < wall->start_up->len; i++) {
        SetUp *part = wall->start_up->pdata[i];
        part->ns = portions_take(&portions, part->ns);
    }
}

static void warn_of_short_kernels(const WallTime *wall, Summary *summary)
{
    const struct WallIndex *index = wall->index;
    uint64_t started_ns = wall->wall_ns - wall->parts_ns[WALL_START_UP];
    if (index->short_kernels >= MANY_KERNELS && index->short_kernels > started_ns / NOTABLE_PARTS / LEAST_TRACING_NS)
        summary_notice(summary,
                       "%s kernels ran for only %.1f us on average, and tracing adds microseconds to each "
                       "launch, so their times and the gaps between them are too long: compare the wall time with "
                       "--gpu=off.",
                       figure_grouped_count(index->short_kernels).text,
                       index->short_kernels_ns / 1e3 / index->short_kernels);
}

void wall_time_finish(WallTime *wall, Summary *summary)
{
    if (!wall->profiles)
        return;
    warn_of_short_kernels(wall, summary);
    /* Ranks run at once, so their job's wall time is less than the sum of theirs. */
    const WallTime summed = *wall;
    wall->wall_ns = scaled(summed.wall_ns, summary->wall_ns, wall->index->all_wall_ns);
    Portions portions = {wall->wall_ns, summed.wall_ns};
    for (int part = 0; part < WALL_PARTS; part++)
        wall->parts_ns[part] = portions_take(&portions, summed.parts_ns[part]);
    wall->in_empty_waits_ns =
        scaled(summed.in_empty_waits_ns, wall->parts_ns[WALL_NEITHER], summed.parts_ns[WALL_NEITHER]);
    wall->profiler_start_up_ns =
        scaled(summed.profiler_start_up_ns, wall->parts_ns[WALL_START_UP], summed.parts_ns[WALL_START_UP]);
    wall->profiler_idle_ns =
        scaled(summed.profiler_idle_ns, wall->parts_ns[WALL_GPU_IDLE], summed.parts_ns[WALL_GPU_IDLE]);
    wall->preparing_ns = scaled(summed.preparing_ns, wall->parts_ns[WALL_GPU_IDLE], summed.parts_ns[WALL_GPU_IDLE]);
    wall->finishing_ns = scaled(summed.finishing_ns, wall->parts_ns[WALL_GPU_IDLE], summed.parts_ns[WALL_GPU_IDLE]);
    start_up_finish(wall, summed.parts_ns[WALL_START_UP]);
    finish_list(wall->waited_for, (Portions){wall->parts_ns[WALL_HOST_WAITING], summed.parts_ns[WALL_HOST_WAITING]});
    finish_list(wall->idle_during, (Portions){wall->parts_ns[WALL_GPU_IDLE], summed.parts_ns[WALL_GPU_IDLE]});
    for (guint i = 0; i < wall->launch_sites->len; i++) {
        LaunchSite *site = wall->launch_sites->pdata[i];
        site->idle_ns = scaled(site->idle_ns, wall->wall_ns, summed.wall_ns);
    }
    g_ptr_array_sort(wall->launch_sites, compare_sites);
    device_overlaps_finish(wall->devices);
}
