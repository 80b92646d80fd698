#include "report/stack_folder.h"

#include "report/opencl_code.h"

#define LABEL_CUDA_RUNTIME "<CUDA runtime>"
#define LABEL_OPENCL_RUNTIME "<OpenCL runtime>"
#define LABEL_OPENCL_COMPILER "<OpenCL compiler>"
#define LABEL_UNKNOWN_CALLER "<unknown caller>"

/* More than any sampler records; a bound on the work that a hostile file can cause. */
enum { MAX_PATH_FUNCTIONS = 1 << 16 };

struct StackFolder {
    const Profile *profile;
    FunctionTable *table;
    CodeRoles *roles;
    Function **functions;       /* by function id */
    bool *has_lines;            /* by function id */
    ProfileId *first_locations; /* by frame id */
    ProfileId *root_frames;     /* by stack id */
    bool *in_profiler;          /* by stack id */
    ProfileId *room;            /* For the longest path. */
    const ProfileId *expanded;  /* Function ids, outermost first, at the end of `room`. */
    guint length;
};

StackFolder *stack_folder_create(const Profile *profile, FunctionTable *functions)
{
    StackFolder *folder = g_new(StackFolder, 1);
    *folder = (StackFolder){
        .profile = profile,
        .table = functions,
        .roles = code_roles_create(profile),
        .functions = g_new0(Function *, profile_count(profile, TABLE_FUNCTION) + 1),
        .has_lines = g_new0(bool, profile_count(profile, TABLE_FUNCTION) + 1),
        .first_locations = g_new0(ProfileId, profile_count(profile, TABLE_FRAME) + 1),
        .root_frames = g_new0(ProfileId, profile_count(profile, TABLE_STACK) + 1),
        .in_profiler = g_new0(bool, profile_count(profile, TABLE_STACK) + 1),
        .room = g_new(ProfileId, MAX_PATH_FUNCTIONS),
    };
    g_autofree bool *of_profiler = g_new0(bool, profile_count(profile, TABLE_FRAME) + 1);
    PROFILE_FOR_EACH (LocationRow, location, profile, TABLE_LOCATION) {
        if (!folder->first_locations[location->frame])
            folder->first_locations[location->frame] = location->id;
        folder->has_lines[location->function] |= location->line > 0;
        of_profiler[location->frame] |= code_role(folder->roles, location->function, 0) == ROLE_PROFILER;
    }
    PROFILE_FOR_EACH (StackRow, stack, profile, TABLE_STACK) {
        folder->root_frames[stack->id] = stack->caller ? folder->root_frames[stack->caller] : stack->frame;
        folder->in_profiler[stack->id] = folder->in_profiler[stack->caller] || of_profiler[stack->frame];
    }
    return folder;
}

void stack_folder_destroy(StackFolder *folder)
{
    if (!folder)
        return;
    code_roles_destroy(folder->roles);
    g_free(folder->functions);
    g_free(folder->has_lines);
    g_free(folder->first_locations);
    g_free(folder->root_frames);
    g_free(folder->in_profiler);
    g_free(folder->room);
    g_free(folder);
}

const LocationRow *stack_folder_location(const StackFolder *folder, ProfileId frame)
{
    return profile_row(folder->profile, TABLE_LOCATION, folder->first_locations[frame]);
}

bool stack_folder_starts_with(const StackFolder *folder, ProfileId stack, const char *label)
{
    const FrameRow *frame = profile_row(folder->profile, TABLE_FRAME, folder->root_frames[stack]);
    const ModuleRow *module = profile_row(folder->profile, TABLE_MODULE, frame->module);
    return module->kind == MODULE_LABEL && g_str_equal(module->name, label);
}

bool stack_folder_is_in_profiler(const StackFolder *folder, ProfileId stack)
{
    return folder->in_profiler[stack];
}

static ProfileId id_at(const StackFolder *folder, guint position)
{
    return position < folder->length ? folder->expanded[position] : 0;
}

static CodeRole role_at(const StackFolder *folder, guint position)
{
    return code_role(folder->roles, id_at(folder, position), id_at(folder, position + 1));
}

static bool is_range(const Profile *profile, ProfileId function)
{
    const char *name = ((const FunctionRow *)profile_row(profile, TABLE_FUNCTION, function))->name;
    return name[0] == '<' && g_str_has_prefix(name, RANGE_PREFIX);
}

/* Fills `expanded`, and returns the position of the first function worth showing. */
static guint expand(StackFolder *folder, ProfileId stack)
{
    /* Merging many ranks spends much of its time here. */
    const Profile *profile = folder->profile;
    const StackRow *stacks = (const StackRow *)(void *)profile->tables[TABLE_STACK]->data;
    const LocationRow *locations = (const LocationRow *)(void *)profile->tables[TABLE_LOCATION]->data;
    ProfileId location_count = profile_count(profile, TABLE_LOCATION);
    guint start = MAX_PATH_FUNCTIONS;
    for (; stack && start > 0; stack = stacks[stack - 1].caller) {
        ProfileId frame = stacks[stack - 1].frame;
        for (ProfileId at = folder->first_locations[frame] - 1;
             start > 0 && at < location_count && locations[at].frame == frame; at++)
            folder->room[--start] = locations[at].function;
    }
    folder->expanded = folder->room + start;
    folder->length = MAX_PATH_FUNCTIONS - start;

    guint ranges = 0;
    while (ranges + 1 < folder->length && is_range(profile, id_at(folder, ranges)))
        ranges++;
    guint first = ranges;
    while (first + 1 < folder->length && role_at(folder, first) == ROLE_START_UP)
        first++;
    /* The ranges stay, as the callers of what is left. */
    memmove(folder->room + start + first - ranges, folder->expanded, ranges * sizeof *folder->room);
    return first - ranges;
}

static void append(StackFolder *folder, guint position, GPtrArray *path)
{
    ProfileId id = id_at(folder, position);
    if (!folder->functions[id]) {
        folder->functions[id] = function_table_host(folder->table, folder->profile, id);
        /* Assembly has lines but no declaration. */
        folder->functions[id]->has_lines |= folder->has_lines[id];
    }
    g_ptr_array_add(path, folder->functions[id]);
}

static void append_label(StackFolder *folder, const char *label, GPtrArray *path)
{
    Function *function = function_table_label(folder->table, label);
    if (path->len == 0 || path->pdata[path->len - 1] != function)
        g_ptr_array_add(path, function);
}

/* The first position at or after `from` whose role is among `roles`; the length if there is none. */
static guint find_role(const StackFolder *folder, guint from, unsigned roles)
{
    while (from < folder->length && !(role_at(folder, from) & roles))
        from++;
    return from;
}

static bool is_opencl_at(const StackFolder *folder, guint position)
{
    return code_role_is_opencl(folder->roles, id_at(folder, position));
}

static const char *runtime_at(const StackFolder *folder, guint position)
{
    return is_opencl_at(folder, position) ? LABEL_OPENCL_RUNTIME : LABEL_CUDA_RUNTIME;
}

/* Where the runtime that is entered at `position` calls the program back; the length if it does not. */
static guint find_callback(const StackFolder *folder, guint position)
{
    guint length = folder->length, callback = find_role(folder, position, ROLE_PROGRAM);
    if (callback == length)
        return length;
    if (is_opencl_at(folder, position))
        return role_at(folder, callback - 1) == ROLE_RUNTIME &&
                       code_role_is_of_launcher(folder->roles, id_at(folder, callback))
                   ? callback
                   : length;
    /* CUDA's threads run a stream's host functions, which may not call it. */
    return role_at(folder, position) == ROLE_RUNTIME && role_at(folder, callback - 1) == ROLE_RUNTIME &&
                   find_role(folder, callback, ROLES_OF_GPU) == length
               ? callback
               : length;
}

/* Stands for the frames from `position` up to `end`. */
static void append_gpu_call(StackFolder *folder, guint position, guint end, GPtrArray *path)
{
    guint call = position;
    while (call < end && role_at(folder, call) != ROLE_API)
        call++;
    CodeRole role = role_at(folder, position);
    if (role == ROLE_LIBRARY) {
        append(folder, position, path);
    } else if (role != ROLE_PROFILER && role != ROLE_RUNTIME && call < end) {
        g_autofree char *name = code_role_api_name(folder->roles, id_at(folder, call));
        append_label(folder, name, path);
    } else if (role != ROLE_PROFILER) {
        append_label(folder, runtime_at(folder, position), path);
    }
}

/* Appends the path up to the last entry into a GPU's runtime, and returns where that is; the length if there is none.
 */
static guint append_program(StackFolder *folder, ProfileId stack, GPtrArray *path)
{
    g_ptr_array_set_size(path, 0);
    for (guint position = expand(folder, stack);;) {
        guint entry = find_role(folder, position, ROLES_OF_GPU), end = entry;
        while (entry < folder->length && end > position && role_at(folder, end - 1) == ROLE_BINDING)
            end--;
        for (; position < end; position++)
            append(folder, position, path);
        position = find_callback(folder, entry);
        if (position == folder->length)
            return entry;
        append_gpu_call(folder, entry, position, path);
    }
}

void stack_folder_caller(StackFolder *folder, ProfileId stack, GPtrArray *path)
{
    guint entry = append_program(folder, stack, path);
    if (entry < folder->length && role_at(folder, entry) == ROLE_LIBRARY)
        append(folder, entry, path);
    if (path->len == 0)
        append_label(folder, LABEL_UNKNOWN_CALLER, path);
}

/* Some drivers compile a kernel on a thread of their own, when it is first launched. */
static bool compiles_in_background(const StackFolder *folder, guint entry)
{
    if (!is_opencl_at(folder, entry) || role_at(folder, entry) != ROLE_RUNTIME)
        return false;
    while (entry < folder->length && !code_role_is_compiler(folder->roles, id_at(folder, entry)))
        entry++;
    return entry < folder->length;
}

void stack_folder_sample(StackFolder *folder, ProfileId stack, GPtrArray *path)
{
    guint entry = append_program(folder, stack, path), length = folder->length;
    if (entry == length)
        return;
    if (compiles_in_background(folder, entry))
        append_label(folder, LABEL_OPENCL_COMPILER, path);
    else
        append_gpu_call(folder, entry, length, path);
    if (find_role(folder, entry, ROLE_PROFILER) < length)
        append_label(folder, LABEL_PROFILING, path);
    else if (role_at(folder, length - 1) == ROLE_KERNEL)
        append(folder, length - 1, path);
}

bool stack_folder_is_gpu_helper(const char *label)
{
    return g_strv_contains(LIST(LABEL_CUDA_RUNTIME, LABEL_OPENCL_RUNTIME, LABEL_OPENCL_COMPILER, LABEL_PROFILING),
                           label);
}

const char *stack_folder_runtime_of(const char *call)
{
    return opencl_is_named_like_api(call) ? LABEL_OPENCL_RUNTIME : LABEL_CUDA_RUNTIME;
}
