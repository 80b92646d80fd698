#include "sampler/counting/breakpoint_counts.h"

#include <errno.h>

#include "base/system/proc_files.h"
#include "profile/known_libraries.h"
#include "sampler/counting/breakpoint.h"
#include "sampler/counting/count_rows.h"
#include "sampler/counting/entry_kinds.h"
#include "sampler/counting/shared_code.h"
#include "sampler/counting/trap_cost.h"
#include "sampler/unwind/processor.h"

/* The trial of the traps lasts their total cost divided by this, so that it is precise where that matters. */
enum { TRIAL_DIVISOR = 20 };

typedef struct View View;

typedef struct {
    Breakpoint breakpoint; /* Its `fds` are NULL once it is closed. */
    uint32_t pid;
    Mapping mapping;
    uint64_t address; /* At run time. */
    CallCountRow row; /* The members that all this breakpoint's rows share. */
    uint64_t noted_hits;
    const View *view; /* The latest View of process `pid` that has this breakpoint. */
} Armed;

/* A process as it was when it last loaded code. A token is its position in `views`, from 1. */
struct View {
    AddressMap *map;
    GPtrArray *armed;
};

struct BreakpointCounts {
    SamplerOutput output;
    HitRings *rings; /* May be NULL. */
    GArray *targets;
    GPtrArray *views, *all_armed, *open;
    GHashTable *latest_views; /* by pid */
    GHashTable *by_event;
    GPtrArray *binaries;
    EntryKinds *kinds;
    SharedCode *shared;
    bool is_counting;
    uint64_t cost_ns, hits;
};

static void view_destroy(gpointer view)
{
    address_map_destroy(((View *)view)->map);
    g_ptr_array_unref(((View *)view)->armed);
    g_free(view);
}

static void armed_destroy(gpointer armed)
{
    breakpoint_close(&((Armed *)armed)->breakpoint);
    g_free(armed);
}

BreakpointCounts *breakpoint_counts_create(SamplerOutput output, char *const *names, int epoll_fd)
{
    HitRings *rings = hit_rings_create(epoll_fd);
    uint64_t cost_ns = trap_cost_ns(rings);
    if (!cost_ns) {
        g_autofree char *why = count_target_explain_refusal(errno);
        profile_builder_notice(output.builder, "No count from --count: %s.", why);
        hit_rings_destroy(rings);
        return NULL;
    }
    BreakpointCounts *counts = g_new(BreakpointCounts, 1);
    *counts = (BreakpointCounts){.output = output,
                                 .rings = rings,
                                 .targets = g_array_new(FALSE, FALSE, sizeof(CountTarget)),
                                 .views = g_ptr_array_new_with_free_func(view_destroy),
                                 .all_armed = g_ptr_array_new_with_free_func(armed_destroy),
                                 .open = g_ptr_array_new(),
                                 .latest_views = g_hash_table_new(NULL, NULL),
                                 .by_event = g_hash_table_new(NULL, NULL),
                                 .binaries = g_ptr_array_new(),
                                 .kinds = entry_kinds_create(),
                                 .shared = shared_code_create(),
                                 .cost_ns = cost_ns};
    g_array_set_clear_func(counts->targets, (GDestroyNotify)count_target_clear);
    for (; *names; names++) {
        CountTarget target = count_target_create(*names);
        g_array_append_val(counts->targets, target);
    }
    return counts;
}

void breakpoint_counts_destroy(BreakpointCounts *counts)
{
    if (!counts)
        return;
    g_array_unref(counts->targets);
    g_ptr_array_unref(counts->views);
    g_ptr_array_unref(counts->all_armed);
    g_ptr_array_unref(counts->open);
    g_hash_table_unref(counts->latest_views);
    g_hash_table_unref(counts->by_event);
    g_ptr_array_unref(counts->binaries);
    entry_kinds_destroy(counts->kinds);
    shared_code_destroy(counts->shared);
    hit_rings_destroy(counts->rings);
    g_free(counts);
}

static void take_hit(void *context, const Hit *hit)
{
    BreakpointCounts *counts = context;
    ProfileBuilder *builder = counts->output.builder;
    Armed *armed = g_hash_table_lookup(counts->by_event, NUMBER_KEY(hit->event_id));
    if (!armed)
        return;
    const View *view = g_hash_table_lookup(counts->latest_views, NUMBER_KEY(hit->thread.pid));
    view = view && g_ptr_array_find(view->armed, armed, NULL) ? view : armed->view;
    const Mapping *caller = address_map_find(view->map, hit->return_pc), *callee = &armed->mapping;
    armed->noted_hits++;
    if (caller && caller->binary == callee->binary &&
        entry_kinds_is_delegation(counts->kinds, callee->binary, hit->return_pc - 1 - caller->bias,
                                  armed->address - callee->bias))
        return;
    CallCountRow row = armed->row;
    row.thread = thread_table_thread(counts->output.threads, hit->thread.pid, hit->thread.tid, hit->thread.time_ns);
    row.process = ((const ThreadRow *)profile_builder_row(builder, TABLE_THREAD, row.thread))->process;
    row.caller = count_rows_caller(builder, caller, hit->return_pc);
    row.count = 1;
    count_rows_add(builder, row);
}

void breakpoint_counts_collect(BreakpointCounts *counts)
{
    if (counts->rings)
        hit_rings_read(counts->rings, take_hit, counts);
}

/* The kernel's count is exact even where a ring overflowed; the hits that it lost have no caller or thread. */
static void retire(BreakpointCounts *counts, Armed *armed)
{
    breakpoint_enable(&armed->breakpoint, false);
    breakpoint_counts_collect(counts);
    uint64_t hits = breakpoint_count(&armed->breakpoint);
    CallCountRow row = armed->row;
    row.count = hits - MIN(armed->noted_hits, hits);
    count_rows_add(counts->output.builder, row);
    counts->hits += hits;
    for (guint i = 0; i < armed->breakpoint.ids->len; i++)
        g_hash_table_remove(counts->by_event, NUMBER_KEY(g_array_index(armed->breakpoint.ids, uint64_t, i)));
    breakpoint_close(&armed->breakpoint);
    g_ptr_array_remove_fast(counts->open, armed);
}

/* Returns the Mappings of the program's files. */
static GArray *read_mappings(BreakpointCounts *counts, uint32_t pid, AddressMap *map)
{
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
    g_autoptr(GArray) tids = proc_id_list();
    proc_list_threads(pid, tids);
    g_autoptr(GString) text = proc_read(pid, tids->len ? g_array_index(tids, uint32_t, tids->len - 1) : pid, "maps");
    for (guint i = 0; !text && errno != ENOENT && errno != ESRCH && i < counts->targets->len; i++)
        g_array_index(counts->targets, CountTarget, i).refusal = errno;
    for (const char *line = text ? text->str : "", *end; (end = strchr(line, '\n')); line = end + 1) {
        Mapping mapping = count_rows_mapping(&counts->output, pid, line, end - line);
        if (!mapping.binary)
            continue;
        address_map_add(map, mapping);
        if ((library_kind(basename(mapping.binary->path)) & LIBRARIES_OF_GPPROF) || mapping.binary->path[0] != '/')
            continue;
        g_array_append_val(mappings, mapping);
        if (!g_ptr_array_find(counts->binaries, mapping.binary, NULL))
            g_ptr_array_add(counts->binaries, mapping.binary);
    }
    return mappings;
}

/* A breakpoint outlasts its library until other code takes its address, since a forked child may have the library. */
static void keep_earlier(BreakpointCounts *counts, uint32_t pid, const View *earlier, View *view)
{
    for (guint i = 0; i < earlier->armed->len; i++) {
        Armed *armed = earlier->armed->pdata[i];
        const Mapping *now = address_map_find(view->map, armed->address);
        if (!armed->breakpoint.fds)
            continue;
        if (!now || (now->binary == armed->mapping.binary && now->bias == armed->mapping.bias)) {
            g_ptr_array_add(view->armed, armed);
            armed->view = armed->pid == pid ? view : armed->view;
            continue;
        }
        armed->row.flags |= armed->pid == pid ? 0 : COUNT_INCOMPLETE;
        retire(counts, armed);
    }
}

static bool free_unloaded(BreakpointCounts *counts, uint32_t pid, View *view)
{
    for (guint i = 0; i < view->armed->len; i++) {
        Armed *armed = view->armed->pdata[i];
        if (armed->pid == pid && !address_map_find(view->map, armed->address)) {
            retire(counts, g_ptr_array_steal_index(view->armed, i));
            return true;
        }
    }
    return false;
}

static bool has_own_tunables(uint32_t pid)
{
    static const char prefix[] = "GLIBC_TUNABLES=";
    g_autoptr(GString) environment = proc_read(pid, pid, "environ");
    const char *theirs = NULL;
    for (size_t at = 0; environment && at < environment->len; at += strlen(environment->str + at) + 1)
        if (g_str_has_prefix(environment->str + at, prefix))
            theirs = environment->str + at + strlen(prefix);
    return g_strcmp0(theirs, g_getenv("GLIBC_TUNABLES")) != 0;
}

static void explain_entry(ProfileBuilder *builder, const CountTarget *target, const FunctionEntry *entry)
{
    if (entry->sharers)
        profile_builder_notice(builder, "The count of %s includes the calls of %s, since they have the same code.",
                               target->name, entry->sharers);
    if (entry->loops_to_start)
        profile_builder_notice(builder,
                               "No count of %s: it has a loop that starts at its first instruction, whose turns a "
                               "breakpoint takes for calls. Build with " ENTRY_PADDING_FLAG " or -pg.",
                               target->name);
}

static void arm(BreakpointCounts *counts, View *view, CountTarget *target, const FunctionEntry *entry, Armed wanted)
{
    for (guint i = 0; i < view->armed->len; i++) {
        if (((const Armed *)view->armed->pdata[i])->address == wanted.address) {
            count_rows_add(counts->output.builder, wanted.row);
            target->has_breakpoint = true;
            return;
        }
    }
    explain_entry(counts->output.builder, target, entry);
    if (entry->loops_to_start) {
        wanted.row.flags |= COUNT_INCOMPLETE;
        count_rows_add(counts->output.builder, wanted.row);
        target->has_breakpoint = true;
        return;
    }
    while (!breakpoint_open(&wanted.breakpoint, wanted.pid, wanted.address, counts->rings)) {
        int reason = errno;
        if (reason != ENOSPC || !free_unloaded(counts, wanted.pid, view)) {
            target->refusal = target->refusal ? target->refusal : reason;
            return;
        }
    }
    for (unsigned step = 0; step <= BREAKPOINTS_ARE_STEPPED; step++)
        binary_point(wanted.mapping.binary, entry->address + step * BREAKPOINT_BYTES)->is_trapped = true;
    Armed *armed = g_memdup2(&wanted, sizeof wanted);
    g_ptr_array_add(counts->all_armed, armed);
    g_ptr_array_add(counts->open, armed);
    g_ptr_array_add(view->armed, armed);
    for (guint i = 0; i < armed->breakpoint.ids->len; i++)
        g_hash_table_insert(counts->by_event, NUMBER_KEY(g_array_index(armed->breakpoint.ids, uint64_t, i)), armed);
    breakpoint_enable(&armed->breakpoint, counts->is_counting);
    target->has_breakpoint = true;
}

static void arm_target(BreakpointCounts *counts, uint32_t pid, View *view, const GArray *mappings, CountTarget *target)
{
    for (guint i = 0; i < mappings->len; i++) {
        Mapping mapping = g_array_index(mappings, Mapping, i);
        const FunctionEntries *found = count_target_entries(target, mapping.binary);
        for (guint j = 0; j < found->entries->len; j++) {
            const FunctionEntry *entry = &g_array_index(found->entries, FunctionEntry, j);
            uint64_t address = entry->address + mapping.bias;
            if (address < mapping.start || address >= mapping.end ||
                !count_target_is_called_at(target, mappings, found, entry))
                continue;
            if (entry->is_chosen && has_own_tunables(pid)) {
                target->is_unresolved = true;
                continue;
            }
            shared_code_note(counts->shared, mapping.binary, entry->address);
            CallCountRow row = {
                .callee = profile_builder_frame(counts->output.builder, mapping.binary->module, entry->address),
                .method = COUNTED_BY_BREAKPOINT,
                .name = target->name,
                .flags = found->is_partly_inlined ? COUNT_LACKS_INLINED : 0};
            arm(counts, view, target, entry,
                (Armed){.pid = pid, .mapping = mapping, .address = address, .row = row, .view = view});
        }
    }
}

uint64_t breakpoint_counts_arm(void *context, uint32_t pid, uint64_t token)
{
    BreakpointCounts *counts = context;
    breakpoint_counts_collect(counts);
    /* A breakpoint that an exec has removed keeps its place in the processor until it is closed. */
    for (guint i = counts->open->len; !token && i-- > 0;)
        if (breakpoint_is_spent(&((Armed *)counts->open->pdata[i])->breakpoint))
            retire(counts, counts->open->pdata[i]);

    View *view = g_memdup2(&(View){address_map_create(), g_ptr_array_new()}, sizeof *view);
    g_autoptr(GArray) mappings = read_mappings(counts, pid, view->map);
    if (token && token <= counts->views->len)
        keep_earlier(counts, pid, counts->views->pdata[token - 1], view);
    g_ptr_array_add(counts->views, view);
    g_hash_table_insert(counts->latest_views, NUMBER_KEY(pid), view);
    for (guint i = 0; i < counts->targets->len; i++)
        arm_target(counts, pid, view, mappings, &g_array_index(counts->targets, CountTarget, i));
    return counts->views->len;
}

void breakpoint_counts_start(BreakpointCounts *counts)
{
    counts->is_counting = true;
    for (guint i = 0; i < counts->open->len; i++)
        breakpoint_enable(&((Armed *)counts->open->pdata[i])->breakpoint, true);
}

static bool stops_spoil_breakpoints(ProfileBuilder *builder)
{
    return BREAKPOINTS_ARE_STEPPED && sampler_kind_has(profile_builder_run(builder)->sampler, SAMPLER_STOPS_THREADS);
}

static void finish_target(ProfileBuilder *builder, CountTarget *target, GHashTable *unseen)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, unseen);
    for (gpointer binary; g_hash_table_iter_next(&each, &binary, NULL);)
        target->has_missed_calls |= count_target_entries(target, binary)->entries->len > 0;
    g_autofree char *problem = count_target_problem(target);
    if (!problem && target->has_breakpoint && stops_spoil_breakpoints(builder))
        problem = g_strdup("on this processor the ptrace sampler's stops turn breakpoints off; use --sampler=perf, or "
                           "build with -pg");
    if (!problem)
        return;
    profile_builder_notice(builder, "No %scount of %s: %s.", target->has_breakpoint ? "exact " : "", target->name,
                           problem);
    for (ProfileId id = 1; id <= profile_builder_count(builder, TABLE_CALL_COUNT); id++)
        if (g_strcmp0(((const CallCountRow *)profile_builder_row(builder, TABLE_CALL_COUNT, id))->name, target->name) ==
            0)
            ((CallCountRow *)profile_builder_edit(builder, TABLE_CALL_COUNT, id))->flags |= COUNT_INCOMPLETE;
}

/* Returns what the user should know of the traps' time that has no samples. */
static const char *note_unseen_cost(const BreakpointCounts *counts)
{
    ProfileBuilder *builder = counts->output.builder;
    const RunRow *run = profile_builder_row(builder, TABLE_RUN, 1);
    if (run->kernel_sampled || run->sampler != SAMPLER_PERF)
        return "";
    double share = trap_cost_kernel_share(counts->rings, counts->hits * counts->cost_ns / TRIAL_DIVISOR);
    if (share < 0)
        return " Its system time is in <kernel>.";
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.4f", share);
    profile_builder_label_with(builder, (Label){.kind = LABEL_CALL_COUNTING}, text);
    return " Its system time is told from <kernel> by a trial, to a few percent of that cost.";
}

static void explain_cost(const BreakpointCounts *counts)
{
    double seconds = counts->hits * counts->cost_ns / 1e9;
    profile_builder_notice(counts->output.builder,
                           "--count cost about %.*f s of CPU time, at %.1f us a call; that is in <call counting>, and "
                           "in no function's total.%s",
                           seconds < 0.01 ? 5 : 2, seconds, counts->cost_ns / 1e3, note_unseen_cost(counts));
}

void breakpoint_counts_finish(BreakpointCounts *counts, GHashTable *unseen)
{
    while (counts->open->len > 0)
        retire(counts, counts->open->pdata[0]);
    for (guint i = 0; i < counts->targets->len; i++)
        finish_target(counts->output.builder, &g_array_index(counts->targets, CountTarget, i), unseen);
    shared_code_explain(counts->shared, counts->output.builder);
    if (counts->hits > 0 && BREAKPOINTS_ARE_STEPPED && !stops_spoil_breakpoints(counts->output.builder))
        profile_builder_notice(counts->output.builder,
                               "On this processor, each signal that the program handles can put a count of --count "
                               "off by one; a -pg build is exact.");
    if (counts->hits > 0)
        explain_cost(counts);
}

const GArray *breakpoint_counts_targets(const BreakpointCounts *counts)
{
    return counts->targets;
}

GHashTable *breakpoint_counts_known_names(const BreakpointCounts *counts)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < counts->binaries->len; i++)
        function_entries_list_names(counts->binaries->pdata[i], names);
    return names;
}
