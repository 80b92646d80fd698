#include "report/tree/tally.h"

Tally tally_begin(Analysis *analysis, const Profile *profile)
{
    Tally tally = {
        .analysis = analysis,
        .profile = profile,
        .folder = stack_folder_create(profile, analysis->table, analysis->filter),
        .path = g_ptr_array_new(),
        .kept_processes = filter_processes(analysis->filter, profile),
        .range = filter_range(analysis->filter),
        .thread_groups = g_new0(Group *, profile_count(profile, TABLE_THREAD) + 1),
    };
    tally.kept_threads = filter_threads(analysis->filter, profile, tally.kept_processes);
    uint64_t start_ns = ((const RunRow *)profile_row(profile, TABLE_RUN, 1))->start_ns;
    /* With no lower bound, a time that a device's clock puts just before the start counts too. */
    tally.range.from_ns += tally.range.from_ns ? start_ns : 0;
    tally.range.to_ns += start_ns;
    if (analysis->lines)
        tally.lines = line_paths_create(analysis->lines, profile, analysis->table, tally.folder);
    if (analysis->instructions)
        instruction_times_begin_profile(analysis->instructions, profile);
    return tally;
}

void tally_clear(Tally *tally)
{
    line_paths_destroy(tally->lines);
    stack_folder_destroy(tally->folder);
    g_ptr_array_unref(tally->path);
    g_free(tally->kept_processes);
    g_free(tally->kept_threads);
    g_free(tally->thread_groups);
}

Function *tally_append_label(Tally *tally, Label label)
{
    Function *function = function_table_label_with(tally->analysis->table, label);
    g_ptr_array_add(tally->path, function);
    return function;
}

static const char *module_in_frame(const Tally *tally, const Function *function, ProfileId frame)
{
    const Profile *profile = tally->profile;
    FunctionTable *table = tally->analysis->table;
    LocationSpan locations = profile_frame_locations(profile, frame);
    for (const LocationRow *at = locations.first; at < locations.first + locations.count; at++) {
        const FunctionRow *copy = profile_row(profile, TABLE_FUNCTION, at->function);
        if (g_str_equal(copy->name, function->name) && function_table_host(table, profile, copy->id) == function)
            return function_table_text(table,
                                       ((const ModuleRow *)profile_row(profile, TABLE_MODULE, copy->module))->name);
    }
    return NULL;
}

/* A header's function has one row for all modules, so only the stack can tell whose copy ran. */
static const char *module_in_stack(const Tally *tally, const Function *function, ProfileId stack)
{
    const char *module = NULL;
    while (stack && !module) {
        const StackRow *row = profile_row(tally->profile, TABLE_STACK, stack);
        module = module_in_frame(tally, function, row->frame);
        stack = row->caller;
    }
    return module ? module : function->module;
}

static bool works_for_its_caller(const Function *function)
{
    return function->on_gpu || function->label.kind == LABEL_BLOCKED || function->label.kind == LABEL_KERNEL ||
           function->label.kind == LABEL_GPU_WAIT;
}

bool tally_needs_modules(const Tally *tally)
{
    return filter_has(tally->analysis->filter, FILTER_MODULE) || tally->analysis->groups->grouping == GROUP_MODULE;
}

const char *tally_module(const Tally *tally, ProfileId stack)
{
    if (!tally_needs_modules(tally))
        return NULL;
    guint position = tally->path->len - 1;
    while (position > 0 && works_for_its_caller(tally->path->pdata[position]))
        position--;
    const Function *owner = tally->path->pdata[position];
    if (owner->module)
        return owner->in_several_modules ? module_in_stack(tally, owner, stack) : owner->module;
    /* The only other rows with no module are calls of CUDA's or OpenCL's. */
    return owner->label.kind == LABEL_CUDA_CALL     ? label_kind_name(LABEL_CUDA_RUNTIME)
           : owner->label.kind == LABEL_OPENCL_CALL ? label_kind_name(LABEL_OPENCL_RUNTIME)
                                                    : owner->name;
}

uint64_t tally_overlap_ns(const Tally *tally, uint64_t start_ns, uint64_t end_ns)
{
    start_ns = MAX(start_ns, tally->range.from_ns);
    end_ns = MIN(end_ns, tally->range.to_ns);
    return end_ns > start_ns ? end_ns - start_ns : 0;
}

void tally_charge(Tally *tally, CallNode *node, const char *module, ProfileId thread, Charge charge)
{
    Analysis *analysis = tally->analysis;
    Group *group = NULL;
    node->self_ns += charge.ns;
    ranks_add_time(analysis->ranks, node, charge.ns);
    if (analysis->groups->grouping == GROUP_MODULE) {
        group = groups_named(analysis->groups, module);
    } else if (analysis->groups->grouping != GROUP_NONE) {
        if (!tally->thread_groups[thread])
            tally->thread_groups[thread] = groups_of_thread(analysis->groups, tally->profile, thread);
        group = tally->thread_groups[thread];
    }
    if (group)
        group_add(group, node, charge.ns);
    charge.node = node;
    charge.group = group;
    if (analysis->watcher.data)
        analysis->watcher.charged(analysis->watcher.data, tally, &charge);
}

void tally_instruction(Tally *tally, ProfileId stack, Function *leaf, uint64_t ns)
{
    Analysis *analysis = tally->analysis;
    if (analysis->instructions && stack)
        instruction_times_add_host(analysis->instructions, tally->profile, analysis->table, tally->folder,
                                   ((const StackRow *)profile_row(tally->profile, TABLE_STACK, stack))->frame, leaf,
                                   ns);
}

void tally_lines(Tally *tally, ProfileId stack, uint64_t ns)
{
    if (tally->lines)
        line_paths_add(tally->lines, stack, tally->path, ns);
    tally_instruction(tally, stack, tally->path->pdata[tally->path->len - 1], ns);
}
