#include "report/tree/line_paths.h"

/* The noted stacks and their callers, as far as those that have no base, which are the children of stack 0. */
typedef struct {
    ProfileId first_child, next_sibling; /* The last sibling has LAST, so 0 means that a stack is not in the tree. */
} Branch;

static const ProfileId LAST = UINT32_MAX;

/* A line's or call's time is what a walk of the paths passes between its outermost entry and exit. */
struct LinePaths {
    LineTimes *times;
    const Profile *profile;
    FunctionTable *table;
    StackFolder *folder;
    SourceFile **files;   /* By source id. */
    Function **functions; /* By function id, once needed. */
    LineTime **rows;      /* By location id, once needed. */
    Branch *branches;     /* By stack id. */
    GPtrArray *entered;   /* LineCalls, outermost first. */
    uint64_t elapsed_ns, elapsed_gpu_ns;
    GPtrArray *path, *path_rows, *locations; /* Scratch. */
    GArray *pending;
};

LinePaths *line_paths_create(LineTimes *times, const Profile *profile, FunctionTable *table, StackFolder *folder)
{
    LinePaths *paths = g_new(LinePaths, 1);
    *paths = (LinePaths){
        .times = times,
        .profile = profile,
        .table = table,
        .folder = folder,
        .files = line_times_add_profile(times, profile, table),
        .functions = g_new0(Function *, profile_count(profile, TABLE_FUNCTION) + 1),
        .rows = g_new0(LineTime *, profile_count(profile, TABLE_LOCATION) + 1),
        .branches = g_new0(Branch, profile_count(profile, TABLE_STACK) + 1),
        .entered = g_ptr_array_new(),
        .path = g_ptr_array_new(),
        .path_rows = g_ptr_array_new(),
        .locations = g_ptr_array_new(),
        .pending = g_array_new(FALSE, FALSE, sizeof(ProfileId)),
    };
    return paths;
}

void line_paths_destroy(LinePaths *paths)
{
    if (!paths)
        return;
    g_free(paths->files);
    g_free(paths->functions);
    g_free(paths->rows);
    g_free(paths->branches);
    g_ptr_array_unref(paths->entered);
    g_ptr_array_unref(paths->path);
    g_ptr_array_unref(paths->path_rows);
    g_ptr_array_unref(paths->locations);
    g_array_unref(paths->pending);
    g_free(paths);
}

static const Function *function_at(LinePaths *paths, const LocationRow *location)
{
    if (!paths->functions[location->function])
        paths->functions[location->function] = function_table_host(paths->table, paths->profile, location->function);
    return paths->functions[location->function];
}

static LineTime *row_at(LinePaths *paths, const LocationRow *location)
{
    if (!paths->rows[location->id]) {
        const Function *function = function_at(paths, location);
        paths->rows[location->id] = line_times_row(
            paths->times, function, function->module ? paths->files[location->source] : NULL, location->line);
    }
    return paths->rows[location->id];
}

/* Innermost first. */
static const GPtrArray *list_locations(LinePaths *paths, ProfileId stack)
{
    g_ptr_array_set_size(paths->locations, 0);
    while (stack) {
        const StackRow *row = profile_row(paths->profile, TABLE_STACK, stack);
        LocationSpan span = stack_folder_locations(paths->folder, row->frame);
        for (guint i = 0; i < span.count; i++)
            g_ptr_array_add(paths->locations, (gpointer)&span.first[i]);
        stack = row->caller;
    }
    return paths->locations;
}

/* Folding only drops locations and adds labels, so a path's functions are found in their order. */
void line_paths_locate(LinePaths *paths, ProfileId stack, const GPtrArray *path, bool goes_on, GPtrArray *rows)
{
    const GPtrArray *locations = list_locations(paths, stack);
    guint left = locations->len;
    g_ptr_array_set_size(rows, 0);
    for (guint i = 0; i < path->len; i++) {
        const Function *function = path->pdata[i];
        LineTime *row = NULL;
        while (function->module && left > 0 && !row)
            if (function_at(paths, locations->pdata[--left]) == function)
                row = row_at(paths, locations->pdata[left]);
        if (!row && (goes_on || i + 1 < path->len))
            row = line_times_row(paths->times, function, NULL, 0);
        g_ptr_array_add(rows, row);
    }
}

static LocationSpan extension_of(const LinePaths *paths, ProfileId stack)
{
    return stack_folder_locations(paths->folder,
                                  ((const StackRow *)profile_row(paths->profile, TABLE_STACK, stack))->frame);
}

LineTime *line_paths_extension_row(LinePaths *paths, ProfileId stack, guint position)
{
    LocationSpan span = extension_of(paths, stack);
    return row_at(paths, &span.first[span.count - 1 - position]);
}

/* Entering subtracts the time so far from a total, and leaving adds it. */
static void enter(LinePaths *paths, LineCall *call)
{
    for (LineTime *row = call->from; row; row = row->in_file)
        row->total_ns -= row->nesting++ ? 0 : paths->elapsed_ns;
    if (call->nesting++ == 0) {
        call->total_ns -= paths->elapsed_ns;
        call->gpu_ns -= paths->elapsed_gpu_ns;
        call->self_ns -= *call->callee_self_ns;
    }
    g_ptr_array_add(paths->entered, call);
}

static void leave(LinePaths *paths, guint count)
{
    while (count-- > 0) {
        LineCall *call = paths->entered->pdata[--paths->entered->len];
        for (LineTime *row = call->from; row; row = row->in_file)
            row->total_ns += --row->nesting ? 0 : paths->elapsed_ns;
        if (--call->nesting == 0) {
            call->total_ns += paths->elapsed_ns;
            call->gpu_ns += paths->elapsed_gpu_ns;
            call->self_ns += *call->callee_self_ns;
        }
    }
}

/* To the function of the last call that was entered. `row` may be NULL. */
static void charge(LinePaths *paths, LineTime *row, uint64_t ns)
{
    if (paths->entered->len > 0) {
        const LineCall *call = paths->entered->pdata[paths->entered->len - 1];
        *call->callee_self_ns += ns;
        paths->elapsed_gpu_ns += call->callee->on_gpu ? ns : 0;
    }
    paths->elapsed_ns += ns;
    if (row)
        line_time_add_self(row, ns);
    for (; row; row = row->in_file)
        row->total_ns += row->nesting ? 0 : ns;
}

/* Returns the row of its last function, as line_paths_locate has it. */
static LineTime *enter_path(LinePaths *paths, ProfileId stack, const GPtrArray *path, bool goes_on)
{
    GPtrArray *rows = paths->path_rows;
    line_paths_locate(paths, stack, path, goes_on, rows);
    for (guint i = 1; i < path->len; i++)
        enter(paths, line_times_call(paths->times, rows->pdata[i - 1], path->pdata[i]));
    return rows->pdata[path->len - 1];
}

void line_paths_add(LinePaths *paths, ProfileId stack, const GPtrArray *path, uint64_t ns)
{
    charge(paths, enter_path(paths, stack, path, false), ns);
    leave(paths, paths->entered->len);
}

/* For a stack that has no base. */
static void enter_root(LinePaths *paths, ProfileId stack)
{
    stack_folder_sample(paths->folder, stack, paths->path);
    enter_path(paths, stack, paths->path, true);
}

/* Makes the calls of a stack's extension from `row`, and enters them if `enters`. Returns the row of its last function;
 * NULL for a label, which has one only where it calls. */
static LineTime *extend(LinePaths *paths, LineTime *row, LocationSpan extension, bool enters)
{
    for (const LocationRow *at = extension.first + extension.count; at-- > extension.first;) {
        const Function *function = function_at(paths, at);
        LineCall *call = line_times_call(paths->times, row, function);
        if (enters)
            enter(paths, call);
        row = function->module || at > extension.first ? row_at(paths, at) : NULL;
    }
    return row;
}

static LineTime *calling_row(LinePaths *paths, ProfileId stack)
{
    return row_at(paths, extension_of(paths, stack).first);
}

static void add_branch(LinePaths *paths, ProfileId parent, ProfileId stack)
{
    ProfileId sibling = paths->branches[parent].first_child;
    paths->branches[stack].next_sibling = sibling ? sibling : LAST;
    paths->branches[parent].first_child = stack;
}

/* Rows and calls are made now, so that equal ones are listed in the order of their samples. */
void line_paths_note(LinePaths *paths, ProfileId stack)
{
    GArray *pending = g_array_set_size(paths->pending, 0);
    for (ProfileId base; !paths->branches[stack].next_sibling && (base = stack_folder_base(paths->folder, stack));
         stack = base)
        g_array_append_val(pending, stack);
    if (!paths->branches[stack].next_sibling) {
        enter_root(paths, stack);
        leave(paths, paths->entered->len);
        add_branch(paths, 0, stack);
    }
    for (guint i = pending->len; i-- > 0;) {
        ProfileId callee = g_array_index(pending, ProfileId, i);
        extend(paths, calling_row(paths, stack), extension_of(paths, callee), false);
        add_branch(paths, stack, callee);
        stack = callee;
    }
}

void line_paths_add_noted(LinePaths *paths, const uint64_t *stack_ns)
{
    for (ProfileId stack = paths->branches[0].first_child, next; stack; stack = next) {
        ProfileId base = stack_folder_base(paths->folder, stack);
        if (base)
            charge(paths, extend(paths, calling_row(paths, base), extension_of(paths, stack), true), stack_ns[stack]);
        else
            enter_root(paths, stack);
        for (next = paths->branches[stack].first_child; !next && stack; stack = base) {
            base = stack_folder_base(paths->folder, stack);
            leave(paths, base ? extension_of(paths, stack).count : paths->entered->len);
            next = paths->branches[stack].next_sibling == LAST ? 0 : paths->branches[stack].next_sibling;
        }
    }
}
