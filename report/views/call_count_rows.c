#include "report/views/call_count_rows.h"

#include "report/code/code_owner.h"
#include "report/code/code_role.h"

/* Locations of one frame, from an inner function to the one that owns the code. */
typedef struct {
    const LocationRow *inner, *owner;
} Chain;

typedef struct {
    const Selection *selection;
    const CodeRoles *roles;
    CallCounts *counts;
    bool *noted_locations; /* By id. */
    GHashTable *inlined, *hooked;
} Counter;

static Function *function_at(const Counter *counter, const LocationRow *location)
{
    return location_table_function(counter->selection->locations, location->function);
}

static Chain chain_of(const Counter *counter, ProfileId frame)
{
    LocationSpan locations = profile_frame_locations(counter->selection->profile, frame);
    return (Chain){locations.first, locations.first + locations.count - 1};
}

static bool are_namesakes(const Counter *counter, const LocationRow *a, const LocationRow *b)
{
    return g_str_equal(function_at(counter, a)->signature, function_at(counter, b)->signature);
}

/* The location of the copy of `function` that called the hook; NULL if debug information does not show one. */
static const LocationRow *copy_at_hook(const Counter *counter, const CallCountRow *row, const LocationRow *function)
{
    Chain hook = chain_of(counter, row->hook);
    for (const LocationRow *at = hook.inner; at <= hook.owner; at++)
        if (are_namesakes(counter, at, function))
            return at;
    return NULL;
}

/* The address that a hook is given may be that of a stub, or of another module's copy of an inline function. */
static const LocationRow *callee_of(const Counter *counter, const CallCountRow *row)
{
    const LocationRow *given = chain_of(counter, row->callee).owner;
    if (!row->hook)
        return given;
    if (g_str_has_suffix(function_at(counter, given)->name, "@plt"))
        return chain_of(counter, row->hook).inner;
    const LocationRow *copy = copy_at_hook(counter, row, given);
    return copy ? copy : given;
}

/* An inlined copy gives its hook the return address of the function that it is in, so only the place of the hook tells
 * its caller. */
static Chain caller_of(const Counter *counter, const CallCountRow *row, const LocationRow *callee)
{
    if (row->hook) {
        const LocationRow *copy = copy_at_hook(counter, row, callee), *owner = chain_of(counter, row->hook).owner;
        if (copy != owner)
            return copy ? (Chain){copy + 1, owner} : (Chain){0};
    }
    return row->caller ? chain_of(counter, row->caller) : (Chain){0};
}

static bool is_shown(const Counter *counter, const LocationRow *location)
{
    const ShownCode *shown = &counter->selection->shown;
    return shown_code_has(shown, location, shown->calls);
}

/* Under --no-inline the caller is the function that owns the code. A count does not say who called a library. */
static Chain shown_part(const Counter *counter, Chain chain)
{
    while (chain.inner && !is_shown(counter, chain.inner))
        chain.inner = chain.inner < chain.owner ? chain.inner + 1 : NULL;
    return chain;
}

static void add_call(const Counter *counter, FunctionCount *count, Chain caller, uint64_t calls)
{
    count->lacks_callers |= !caller.inner && calls;
    caller = shown_part(counter, caller);
    bool has_row = caller.inner && code_role(counter->roles, caller.inner->function, 0) != ROLE_START_UP;
    call_counts_add(count, has_row ? function_at(counter, caller.inner) : NULL, calls);
    while (has_row && caller.inner < caller.owner && !counter->noted_locations[caller.inner->id]) {
        const LocationRow *inlined = caller.inner++;
        counter->noted_locations[inlined->id] = true;
        caller = shown_part(counter, caller);
        if ((has_row = caller.inner))
            call_counts_note_inlining(counter->counts, function_at(counter, inlined),
                                      function_at(counter, caller.inner));
    }
}

static const ModuleRow *module_of(const Counter *counter, const CallCountRow *row)
{
    return profile_frame_module(counter->selection->profile, row->hook ? row->hook : row->callee);
}

static bool module_is_kept(const Counter *counter, const CallCountRow *row)
{
    const Selection *selection = counter->selection;
    return filter_judge(selection->filter, 0,
                        function_table_text(selection->functions, module_of(counter, row)->name)) == FILTER_KEEP;
}

typedef enum { ROW_KEPT, ROW_DROPPED, ROW_UNDECIDED } Verdict;

/* A count has neither a time nor a whole call path. */
static Verdict judge(const Counter *counter, const CallCountRow *row)
{
    const Selection *selection = counter->selection;
    const Filter *filter = selection->filter;
    if (filter_has_range(filter) || filter_has(filter, FILTER_FUNCTION))
        return ROW_UNDECIDED;
    if (!module_is_kept(counter, row) || (row->process && !selection->kept_processes[row->process]))
        return ROW_DROPPED;
    if (row->thread)
        return selection->kept_threads[row->thread] ? ROW_KEPT : ROW_DROPPED;
    bool kept = selection->kept_threads[0] || (row->process && !filter_has(filter, FILTER_THREAD));
    return kept || !row->count ? ROW_KEPT : ROW_UNDECIDED;
}

static void add_row(const Counter *counter, const CallCountRow *row)
{
    const LocationRow *callee = callee_of(counter, row);
    if (!is_shown(counter, callee))
        return;
    Function *function = function_at(counter, callee);
    FunctionCount *count = call_counts_function(counter->counts, function, row->method);
    if (row->name)
        count->asked_name = function_table_text(counter->selection->functions, row->name);
    if (row->method == COUNTED_BY_BREAKPOINT && g_hash_table_contains(counter->hooked, function))
        return;
    bool misses_copies = row->method == COUNTED_BY_PG || row->method == COUNTED_BY_BREAKPOINT;
    count->gaps |= row->flags | (misses_copies && g_hash_table_contains(counter->inlined, function) ? GAP_INLINED : 0);
    const ModuleRow *module = module_of(counter, row);
    count->may_be_inlined |=
        misses_copies && !callee->unit && !callee->line &&
        code_owner((CodeOrigin){.module = module->name, .module_path = module->path}) == OWNER_USER;
    Verdict verdict = judge(counter, row);
    count->gaps |= verdict == ROW_UNDECIDED ? GAP_FILTER : 0;
    if (verdict == ROW_KEPT)
        add_call(counter, count, caller_of(counter, row, callee), row->count);
}

/* A function that two methods counted keeps the count of the method that sees most calls. */
static void add_rows(Counter *counter)
{
    const Profile *profile = counter->selection->profile;
    g_autoptr(GHashTable) instrumented = g_hash_table_new(NULL, NULL);
    PROFILE_FOR_EACH (LocationRow, location, profile, TABLE_LOCATION)
        if (chain_of(counter, location->frame).owner != location && is_shown(counter, location))
            g_hash_table_add(counter->inlined, function_at(counter, location));
    PROFILE_FOR_EACH (CallCountRow, row, profile, TABLE_CALL_COUNT) {
        Function *callee = function_at(counter, callee_of(counter, row));
        if (row->method != COUNTED_BY_BREAKPOINT)
            g_hash_table_add(counter->hooked, callee);
        if (row->method == COUNTED_BY_INSTRUMENTING)
            g_hash_table_add(instrumented, callee);
    }
    PROFILE_FOR_EACH (CallCountRow, row, profile, TABLE_CALL_COUNT)
        if (row->method != COUNTED_BY_PG ||
            !g_hash_table_contains(instrumented, function_at(counter, callee_of(counter, row))))
            add_row(counter, row);
}

void call_counts_add_profile(CallCounts *counts, const Selection *selection)
{
    const Profile *profile = selection->profile;
    call_counts_begin_profile(counts);
    if (selection->sides == SIDES_GPU || profile_count(profile, TABLE_CALL_COUNT) == 0)
        return;

    Pool *pool = selection->pool;
    Counter counter = {
        .selection = selection,
        .roles = code_roles_create(pool, profile),
        .counts = counts,
        .noted_locations = POOL_NEW(pool, bool, profile_count(profile, TABLE_LOCATION) + 1),
        .inlined = pool_number_table(pool),
        .hooked = pool_number_table(pool),
    };
    add_rows(&counter);
    PROFILE_FOR_EACH (LocationRow, location, profile, TABLE_LOCATION)
        call_counts_note_present(counts, function_at(&counter, location));
}
